package records

import (
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// Lesson is something that was learned, for later runs.
type Lesson struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
	// Run is empty for a lesson that is known only from a file, and File for one that is not committed.
	Run     string `json:"run"`
	File    string `json:"file,omitempty"`
	Dropped bool   `json:"-"`
}

// Learned is what the runs of one clone, or of its team, have learned and decided, oldest first.
type Learned struct {
	Lessons   []Lesson
	Decisions []run.Decision
}

// NotDropped returns those of a run's lessons that nobody has dropped since.
func (l Learned) NotDropped(lessons []string) []string {
	return lists.Filter(lessons, func(lesson string) bool {
		return !slices.ContainsFunc(l.Lessons, func(other Lesson) bool { return other.Dropped && text.Gist(other.Text) == text.Gist(lesson) })
	})
}

// Observation is what a run's exploration found, before that run changed anything.
type Observation struct{ Run, Date, Text string }

func (o Observation) String() string {
	return "Seen on " + o.Date + ", and may no longer hold: " + o.Text
}

// Committed is the memory that a commit holds, oldest first.
type Committed struct {
	Issues, Context []string
	Observed        []Observation
	// Removed are the lines that commits have taken out of the files of MemoryGlobs.
	Removed string

	lessons []fileLesson
	log     []logged
}

type fileLesson struct {
	document.Item
	file string
}

// Read returns the memory that the files hold, whoever wrote them. What stands in two of them counts once.
func Read(f Files) Committed {
	c, said := Committed{log: f.logs()}, map[string]bool{}
	isNew := func(s string) bool {
		gist := text.Gist(s)
		defer func() { said[gist] = true }()
		return !said[gist]
	}
	for _, file := range f.find(lessonsFile) {
		for _, item := range document.Items(f.text(file)) {
			if item.Text = unsanitize(item.Text); isNew(item.Text) {
				c.lessons = append(c.lessons, fileLesson{item, file})
			}
		}
	}
	if file := f.spelt(ProjectPath); slices.Contains(f.Paths, file) {
		project, _ := yamlfile.Parse(f.text(file)) // One that cannot be read lists none.
		c.Issues = lists.Filter(projectIssues(project), isNew)
		slices.Reverse(c.Issues)
	}
	for _, file := range f.find(issuesFile) {
		for _, item := range document.Items(f.text(file)) {
			if !item.Ticked && !mended.MatchString(item.Topic) && !mended.MatchString(item.Text) && isNew(item.Text) {
				c.Issues = append(c.Issues, item.String())
			}
		}
	}
	for _, file := range f.find(contextFile) {
		content := f.text(file)
		for _, item := range document.Items(exploration.ReplaceAllString(content, "\n")) {
			if isNew(item.Text) {
				c.Context = append(c.Context, item.String())
			}
		}
		c.Observed = append(c.Observed, observations(content)...)
	}
	return c
}

var (
	mended      = regexp.MustCompile(`(?i)(?:^|[(\[]|— )(?:fixed|resolved|closed|done)(?: issues)?(?:[)\]:]| —|$)`)
	exploration = regexp.MustCompile(`(?s)<!-- muster (\S+) exploration -->(.*?)<!-- end of muster \S+ exploration -->`)
)

// observations reads the findings that muster quoted, without the plans and doubts that were only that run's.
func observations(content string) (all []Observation) {
	for _, section := range exploration.FindAllStringSubmatch(content, -1) {
		quoted := text.Regexp(`(?m)^[^>\n].*$`).ReplaceAllString(section[2], "")
		date := text.Regexp(`(?m)^Run \S+, (\S+)\.$`).FindStringSubmatch(section[2])
		for _, item := range document.Items(quoted) {
			lasting := strings.TrimSpace(document.WithoutEmptiness(item.Text))
			if lasting != "" && date != nil {
				all = append(all, Observation{Run: section[1], Date: date[1], Text: unsanitize(lasting)})
			}
		}
	}
	return all
}

// projectIssues returns the open ones under a key such as known_issues, at any depth.
func projectIssues(n yamlfile.Node) (issues []string) {
	if text.Gist(n.Key) != "known issues" && !strings.EqualFold(n.Key, "knownIssues") {
		return lists.FlatMap(n.Items, projectIssues)
	}
	if len(n.Items) == 0 {
		return lists.Map(document.Items(n.Text), document.Item.String)
	}
	for _, item := range n.Items {
		if issue := item.Inline(); !document.IsPlaceholder(issue) && !mended.MatchString(item.Get("status").Text) {
			issues = append(issues, unsanitize(issue))
		}
	}
	return issues
}

// Lessons returns the committed lessons and then the clone's others, each once, and also those that were dropped.
// One that a person has taken out of a file is gone. Those known only from a file are numbered from 1001.
func (c Committed) Lessons(own []Lesson) (all []Lesson) {
	byGist, dropped, shown, first := map[string]Lesson{}, map[string]bool{}, lineGists(c.Removed), 1001
	for _, lesson := range slices.Backward(own) {
		gist := text.Gist(lesson.Text)
		dropped[gist] = dropped[gist] || lesson.Dropped
		if lesson.Run != "" {
			byGist[gist], first = lesson, max(first, lesson.ID/1000*1000+1001)
		}
	}
	for i, committed := range c.lessons {
		bare, whole := text.Gist(committed.Text), text.Gist(committed.String())
		lesson, ok := byGist[bare]
		if !ok {
			lesson = Lesson{ID: first + i, Text: committed.String()}
		}
		lesson.File, lesson.Dropped = committed.file, dropped[bare] || dropped[whole]
		all, shown[bare], shown[whole] = append(all, lesson), true, true
	}
	for _, lesson := range own {
		if gist := text.Gist(lesson.Text); !shown[gist] && lesson.Run != "" {
			lesson.Dropped = dropped[gist]
			all, shown[gist] = append(all, lesson), true
		}
	}
	return all
}

// Kept leaves out the lessons that were dropped.
func Kept(lessons []Lesson) []Lesson {
	return lists.Filter(lessons, func(lesson Lesson) bool { return !lesson.Dropped })
}

func lineGists(content string) map[string]bool {
	gists := map[string]bool{}
	for line := range strings.Lines(content) {
		gists[text.Gist(unsanitize(line))] = true
	}
	return gists
}

// Decisions sets the clone's own beside the log's. One that a person has taken out of the log is gone.
func (c Committed) Decisions(own []run.Decision) Numbered {
	n, removed := Number(decisionsOf(c.log), own), map[[2]string]bool{}
	for _, entry := range readLog("", c.Removed) {
		removed[[2]string{text.Gist(entry.Title), entry.Run}] = true
	}
	n.Unlogged = slices.DeleteFunc(n.Unlogged, func(d run.Decision) bool {
		return removed[[2]string{text.Gist(d.Title), d.Run}] || removed[[2]string{text.Gist(d.Title), ""}]
	})
	return n
}
