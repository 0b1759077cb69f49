package run

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// Records is what muster itself writes beside a run's documents.
type Records struct {
	// Dir is the artifacts folder.
	Dir       string     `json:"dir"`
	Run       string     `json:"run"`
	Title     string     `json:"title"`
	Date      time.Time  `json:"date"`
	Phase     plan.Phase `json:"phase"`
	Finished  bool       `json:"finished,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
	Lessons   []string   `json:"lessons,omitempty"`
	Stories   []Story    `json:"stories,omitempty"`
	// Final is the review of the merged branch.
	Final *Story `json:"final,omitempty"`
	// Explored holds the results of exploration.
	Explored []StepResult `json:"explored,omitempty"`
	// Issues are advisory findings and waived failures.
	Issues []string `json:"issues,omitempty"`
}

// Story is a task, or the whole branch, with what became of it.
type Story struct {
	Task     result.Task  `json:"task"`
	Done     bool         `json:"done,omitempty"`
	Commit   string       `json:"commit,omitempty"`
	Summary  string       `json:"summary,omitempty"`
	Criteria []Ruling     `json:"criteria,omitempty"`
	Reviews  []StepResult `json:"reviews,omitempty"`
	// Waived is set if the person accepted it in spite of its checks or judges.
	Waived bool `json:"waived,omitempty"`
}

// recordsFor returns the records that a step commits, or nil. They go with each
// document, unless documents are written side by side, and once more at the end.
func (s *State) recordsFor(stage *Stage, step *Step) *Records {
	closing := step.Kind == result.Merge && step.Part == plan.PartAuthor
	withDocument := step.Part == plan.PartCheck && stage.Document != "" && s.Assessment.Entry != triage.ExploreIdea
	if !closing && !withDocument || s.Settings.Artifacts == settings.NoArtifacts {
		return nil
	}
	records := &Records{
		Dir: s.Settings.Artifacts, Run: s.Start.ID, Title: s.Title(), Date: s.Created,
		Finished: closing, Decisions: s.Decisions, Lessons: s.Lessons, Stories: s.Stories(), Issues: s.Issues(),
	}
	for _, other := range s.Stages {
		if other.Status != Pending && slices.Index(plan.Phases, other.Phase) > slices.Index(plan.Phases, records.Phase) {
			records.Phase = other.Phase
		}
		if other.Phase == plan.Exploration {
			records.Explored = append(records.Explored, saidBy(other.outputs())...)
		}
	}
	records.Final = s.WholeBranchStory()
	return records
}

// Stories returns the tasks of split work, each with what became of it.
func (s *State) Stories() []Story {
	return lists.Map(s.taskStages(), func(stage *Stage) Story { return s.story(stage, *stage.Task) })
}

func (s *State) taskStages() []*Stage {
	return lists.Filter(s.Stages, func(stage *Stage) bool { return stage.Task != nil })
}

// WholeBranchStory returns the latest judgement of the whole branch, or nil if there was none.
func (s *State) WholeBranchStory() *Story {
	stage := s.lastJudged()
	if stage == nil {
		return nil
	}
	story := s.story(stage, result.Task{Title: s.Title()})
	return &story
}

func (s *State) lastJudged() *Stage {
	return cmp.Or(s.Retaken(), s.lastStage((*Stage).judgesWhole))
}

func (st *Stage) judgesWhole() bool { return st.Whole && len(st.Steps) > 0 && !st.onlyRechecks() }

func (s *State) story(stage *Stage, task result.Task) Story {
	story := Story{Task: task, Done: stage.Status == Done, Waived: stage.Waived(), Commit: stage.Commit}
	if author := stage.latest(result.Build); author != nil {
		story.Summary = author.result().Summary
	}
	story.Reviews = saidBy(lists.Filter(stage.current(plan.PartJudge), func(step *Step) bool { return step.Status == Done }))
	story.Criteria = s.rulingsOf(stage)
	return story
}

// Gaps returns what the run's research has not found out.
func (s *State) Gaps() []Gap { return s.gapsLeftBy(s.Stages...) }

// Exchanges returns the questions that were answered or assumed.
func (s *State) Exchanges() []Exchange { return s.exchangesSoFar(false) }

func isRecords(stage *Stage) bool { return stage.Has(result.Merge) && stage.Status == Done }

// owesRecords reports whether the committed records still list a finding that has been closed since.
func (s *State) owesRecords() bool {
	records := s.lastStage(isRecords)
	return records != nil && records.passedAt < s.findingClosedAt
}

// Notes returns what the person has said since the request, of their own accord or at a gate.
func (s *State) Notes() []string {
	return lists.Unique(lists.Map(s.notes, func(n note) string { return n.text }))
}
