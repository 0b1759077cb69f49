package tui

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// keys is the one list behind both the keyboard and the help line.
func (m *model) keys() []key {
	if m.prompt != nil {
		return m.promptKeys()
	}
	var keys []key
	ask, status := m.shown(), m.status()
	switch {
	case ask != nil:
		keys = m.askKeys(*ask)
	case m.buildable():
		keys = []key{{"b", "build it", m.resume(app.Options{Pins: triage.Pins{Entry: triage.NewProject}})}}
	case status == run.Interrupted || m.run.Paused:
		keys = []key{{"c", "carry on", m.resume(app.Options{})}}
	}
	if m.page != nil {
		if m.page.findings {
			keys = append(keys, m.findingKeys()...)
		}
		back := func() tea.Cmd { m.page = nil; return nil }
		return append(keys, key{"esc", "back", back}, key{"q", "", back})
	}
	if ask != nil && m.run.documents[ask.Document] != "" {
		keys = append(keys, key{"v", "read it", m.open(&page{title: ask.Document, text: m.run.documents[ask.Document]})})
	}
	keys = append(keys, m.reviewKeys()...)
	keys = append(keys, key{"f", "diff", m.openDiff}, key{"g", "graph", m.open(&page{title: "every step", graph: true})})
	if !status.Over() {
		keys = append(keys, key{"t", "tell", m.askFor("tell the authors", func(words string) tea.Cmd {
			m.busy, m.page = true, nil
			return func() tea.Msg {
				return acted{err: m.act(func(ctx context.Context, a *app.App) (bool, error) { return a.Tell(ctx, m.id, words) })}
			}
		})})
	}
	detach := func() tea.Cmd { return m.leave(detaching) }
	if m.drives && !m.run.onWorkers && status == run.Running {
		explain := func() tea.Cmd {
			m.hint = "d leaves the run going; ctrl+c stops its agents, to resume later"
			return nil
		}
		return append(keys, key{"d", "detach", detach}, key{"ctrl+c", "stop", nil}, key{"q", "", explain})
	}
	if m.stays {
		return append(keys, key{"esc", "all runs", detach}, key{"q", "", detach})
	}
	return append(keys, key{"q", "leave", detach}, key{"d", "", detach})
}

func (m *model) askKeys(ask run.Ask) []key {
	reply := func(choice run.Choice, words string) tea.Cmd {
		made, _ := choice.Reply(ask.ID, words)
		return m.reply(made)
	}
	typed := func(name, label, question string, choice run.Choice) key {
		return key{name, label, m.askFor(question, func(words string) tea.Cmd { return reply(choice, words) })}
	}
	// The words are the view's, and the choices the core's.
	words := func(usual string, byKind map[run.AskKind]string) string { return cmp.Or(byKind[ask.Kind], usual) }
	var keys []key
	for _, choice := range ask.Choices() {
		switch {
		case choice == run.ChooseApprove:
			label := words("take the default", map[run.AskKind]string{run.AskGate: "approve", run.AskDialogue: "ready", run.AskFault: "try again", run.AskAfter: "start without it"})
			keys = append(keys, key{"a", label, func() tea.Cmd { return reply(choice, "") }})
		case choice == run.ChooseAnswer && ask.Kind == run.AskDialogue:
			keys = append(keys, key{"enter", "reply", m.chat})
		case choice == run.ChooseAnswer:
			label := words("answer", map[run.AskKind]string{run.AskFault: "with advice", run.AskRejection: "try again"})
			question := words("answer", map[run.AskKind]string{run.AskFault: "advice", run.AskRejection: "advice for one more try"})
			keys = append(keys, typed("enter", label, question, choice))
		case choice == run.ChooseReject && ask.Kind == run.AskGate:
			keys = append(keys, typed("r", "send back", "what should change", choice))
		case choice == run.ChooseReject:
			keys = append(keys, typed("r", "give up", "this fails the run; why", choice))
		case choice == run.ChooseBudget && ask.Limit != run.USDLimit:
			keys = append(keys, key{"b", "go on, once muster.yaml allows more", m.resume(app.Options{})})
		case choice == run.ChooseBudget:
			keys = append(keys, key{"b", "raise the budget", m.askFor("new budget in dollars", m.setBudget)})
		case choice == run.ChooseRecheck:
			keys = append(keys, key{"c", "check again", m.resume(app.Options{})})
		case choice == run.ChooseKnown:
			keys = append(keys, key{"a", "accept the old failures", func() tea.Cmd { return reply(choice, "") }})
		case choice == run.ChooseWaive:
			keys = append(keys, key{"W", "waive", m.askFor(`type "waive" to accept this work unverified`, func(typed string) tea.Cmd {
				if !strings.EqualFold(typed, "waive") {
					m.hint = "nothing was waived"
					return nil
				}
				return reply(choice, "")
			})})
		}
	}
	for i, option := range ask.Options {
		keys = append(keys, key{strconv.Itoa(i + 1), "", func() tea.Cmd { return reply(run.ChooseAnswer, option) }})
	}
	if asks := m.run.Asks; len(asks) > 1 {
		at := slices.IndexFunc(asks, func(other run.Ask) bool { return other.ID == ask.ID })
		keys = append(keys, key{"tab", "next ask", func() tea.Cmd { m.show(asks[(at+1)%len(asks)]); return nil }})
	}
	return keys
}

func (m *model) promptKeys() []key {
	p := m.prompt
	var keys []key
	if ask := m.shown(); p.chat && ask != nil && ask.Kind == run.AskDialogue {
		keys = append(keys, key{"ctrl+r", "ready: write it up", func() tea.Cmd {
			if len(p.runes) > 0 {
				m.hint = "send what you typed first, or clear it with ctrl+u"
				return nil
			}
			return m.reply(run.Reply{Ask: ask.ID, Action: run.Approve})
		}})
	}
	return m.typingKeys(keys...)
}

func (m *model) press(pressed tea.KeyPressMsg) tea.Cmd {
	if pressed.String() == "ctrl+c" {
		return m.leave(stopping)
	}
	cmd, by := m.dispatch(pressed, m.keys())
	m.scroll(by)
	return cmd
}

// chat opens a prompt that stays through a dialogue, so that typing ahead never presses a key.
func (m *model) chat() tea.Cmd {
	p := &prompt{question: "you", chat: true}
	p.send = func(words string) tea.Cmd {
		ask := m.shown()
		if ask == nil || ask.Kind != run.AskDialogue {
			m.prompt, m.hint = p, "it is not your turn yet; your words are kept"
			return nil
		}
		m.chat()
		return m.reply(run.Reply{Ask: ask.ID, Action: run.Answer, Text: words})
	}
	m.prompt = p
	return nil
}

// do gives the run more to do, by replying to the ask with the given id if there is one.
func (m *model) do(ask string, change func(context.Context, *app.App) error) tea.Cmd {
	m.busy, m.starting, m.page = true, true, nil
	return func() tea.Msg {
		err := m.act(func(ctx context.Context, a *app.App) (bool, error) { return true, change(ctx, a) })
		return acted{err: err, repliedTo: ask}
	}
}

func (m *model) reply(reply run.Reply) tea.Cmd {
	return m.do(reply.Ask, func(ctx context.Context, a *app.App) error { return a.Reply(ctx, m.id, reply) })
}

func (m *model) resume(options app.Options) func() tea.Cmd {
	return func() tea.Cmd {
		return m.do("", func(ctx context.Context, a *app.App) error {
			_, err := a.Resume(ctx, m.id, options)
			return err
		})
	}
}

func (m *model) setBudget(words string) tea.Cmd {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(words, "$"), 64)
	if err != nil || !(usd > 0) || math.IsInf(usd, 0) {
		m.hint = "a budget is a number of dollars, such as 40"
		return nil
	}
	return m.resume(app.Options{Flags: config.Flags{BudgetUSD: usd}})()
}

func (m *model) open(p *page) func() tea.Cmd {
	return func() tea.Cmd { m.page = p; return nil }
}

func (m *model) openDiff() tea.Cmd {
	step := ""
	if ask := m.shown(); ask != nil {
		step = ask.Step
	}
	return func() tea.Msg {
		diff := &page{title: "diff", diff: true}
		err := m.act(func(ctx context.Context, a *app.App) (_ bool, err error) {
			var cut bool
			if diff.text, cut, err = a.DiffText(ctx, m.id, step, maxDiff); cut {
				diff.text += "\n… see the rest with: muster diff " + m.id
			}
			return false, err
		})
		switch {
		case err != nil:
			diff.text = err.Error()
		case diff.text == "":
			diff.text = "Nothing has changed yet."
		}
		return diff
	}
}
