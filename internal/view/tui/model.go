package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/run"
)

// snapshot is what the view needs of a run. It shares nothing that changes with the run's state.
type snapshot struct {
	run.View
	at time.Time
	// tasks are by id, documents by path, and tries by the step that is at work.
	tasks     map[string]task
	documents map[string]string
	tries     map[string]try
	// talk is the dialogue so far, and inDialogue whether it goes on.
	talk       []turn
	inDialogue bool
	// onWorkers is set if the work is done by workers, which no view can stop.
	onWorkers bool
	// remarks are the run's answers and its authors' summaries, and what the person has said to it after it ended.
	remarks []run.Remark
	// revisable is set once the run takes a question, or a request for more.
	revisable bool
}

type task struct {
	title  string
	status run.Status
	waived bool
}

type try struct {
	began      time.Time
	transcript string
}

// turn is what an agent said in a dialogue, and what the person said to that.
type turn struct{ said, reply string }

func snapshotOf(state *run.State, owned bool) snapshot {
	s := snapshot{View: state.View(owned), tasks: map[string]task{}, documents: map[string]string{}, tries: map[string]try{}}
	s.revisable = state.MayRevise() == nil
	s.remarks = lists.Filter(state.Remarks(), func(r run.Remark) bool {
		return r.Kind == run.Revised || r.Kind == run.Answering || r.Kind == run.SummingUp
	})
	for _, ask := range state.Asks {
		if ask.Kind == run.AskDialogue {
			s.talk = append(s.talk, turn{ask.Text, ask.Answer()})
		}
	}
	for _, stage := range state.Stages {
		if stage.Task != nil {
			s.tasks[stage.Task.ID] = task{stage.Task.Title, stage.Status, stage.Waived()}
		}
		s.inDialogue = s.inDialogue || stage.Loop == plan.Dialogue && stage.Status == run.Running && state.End == nil
	}
	for _, document := range state.Documents() {
		s.documents[document.Path] = document.Text
	}
	return s
}

// The messages, besides snapshots and the terminal's own.
type (
	noticed string
	// driving says whether a process that this view started is running the run.
	driving bool
	// polled carries the time, and the last line of each working step's transcript.
	polled struct {
		at      time.Time
		actions map[string]string
	}
	// acted reports the end of an action: repliedTo is the id of the ask that it replied to, and typed the prompt that it came from.
	acted struct {
		err       error
		repliedTo string
		typed     *prompt
	}
)

// departure is why the view closes. Unless the person or the run chose otherwise, the agents stop.
type departure int

const (
	stopping departure = iota
	detaching
	ended
)

type model struct {
	screen
	id     string
	drives bool
	// stays keeps the view open on a run that has ended.
	stays bool
	// act carries an action out. It is only ever called from a command.
	act func(action) error

	run     snapshot
	now     time.Time
	actions map[string]string

	// ask is the id of the ask that is shown, and scrolled how far its text has been moved.
	ask      string
	scrolled int
	page     *page

	// starting is set from when the run is given work until a process has taken it up.
	starting, polling bool
	// sawWork is set once the run was seen unfinished.
	sawWork bool
	leaving departure
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.update(msg)
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case driving:
		m.drives = bool(msg)
	case *page:
		m.page = msg
	case snapshot:
		if len(msg.remarks) != len(m.run.remarks) {
			m.scrolled = 0
		}
		m.run, m.now = msg, msg.at
		m.starting = m.starting && msg.Status == run.Interrupted
		m.sawWork = m.sawWork || !msg.Status.Over()
		return m, m.afterUpdate()
	case polled:
		m.now, m.actions, m.polling = msg.at, msg.actions, false
		return m, m.afterUpdate()
	case acted:
		if msg.err != nil {
			m.starting = false
		} else {
			// Hide the ask now, since the next snapshot may be a moment away.
			m.run.Asks = slices.DeleteFunc(m.run.Asks, func(ask run.Ask) bool { return ask.ID == msg.repliedTo })
		}
		return m, m.afterUpdate()
	}
	return m, nil
}

// afterUpdate closes the view if the run is over, shows the next ask, and polls the transcripts while any step works.
func (m *model) afterUpdate() tea.Cmd {
	if m.run.Status.Over() && !m.stays && !m.buildable() {
		return m.leave(ended)
	}
	if m.shown() == nil && len(m.run.Asks) > 0 {
		m.show(m.run.Asks[0])
	}
	if ask := m.shown(); m.prompt != nil && m.prompt.chat && (!m.run.inDialogue || ask != nil && ask.Kind != run.AskDialogue && len(m.prompt.runes) == 0) {
		m.prompt = nil
	}
	if m.polling || len(m.run.tries) == 0 {
		return nil
	}
	m.polling = true
	return pollTranscripts(m.run.tries)
}

func (m *model) show(ask run.Ask) {
	m.ask, m.scrolled, m.page = ask.ID, 0, nil
	if ask.Kind == run.AskDialogue && m.prompt == nil {
		m.chat()
	}
}

// shown returns the ask that the keys are for, or nil.
func (m *model) shown() *run.Ask {
	if i := slices.IndexFunc(m.run.Asks, func(ask run.Ask) bool { return ask.ID == m.ask }); i >= 0 {
		return &m.run.Asks[i]
	}
	return nil
}

// buildable reports whether a brainstorm has just ended in a brief, so that the view can offer to build it.
func (m *model) buildable() bool { return m.sawWork && m.run.Buildable() }

func (m *model) status() run.Status {
	if m.starting && m.run.Status == run.Interrupted {
		return run.Running
	}
	return m.run.Status
}

func (m *model) leave(how departure) tea.Cmd {
	m.leaving = how
	return tea.Quit
}
