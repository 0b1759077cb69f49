package run

import "slices"

// Choice is one thing that the person can do about an ask.
type Choice string

// The choices. The last two are ways to resume, and the others replies.
const (
	ChooseApprove Choice = "approve"
	ChooseAnswer  Choice = "answer"
	ChooseReject  Choice = "reject"
	ChooseWaive   Choice = "waive"
	ChooseKnown   Choice = "known"
	ChooseRecheck Choice = "recheck"
	ChooseBudget  Choice = "budget"
)

// Choices returns all that fit the ask, the likeliest first. Replies are held to it, and every view offers what it lists.
func (a Ask) Choices() []Choice {
	switch {
	case a.Kind == AskGate:
		return []Choice{ChooseApprove, ChooseReject}
	case a.Daily:
		return []Choice{ChooseRecheck, ChooseReject}
	case a.Kind == AskBudget:
		return []Choice{ChooseBudget, ChooseReject}
	case a.Kind == AskAfter && a.Waivable:
		return []Choice{ChooseApprove, ChooseWaive, ChooseAnswer, ChooseRecheck, ChooseReject}
	case a.Kind == AskAfter:
		return []Choice{ChooseApprove, ChooseAnswer, ChooseRecheck, ChooseReject}
	case a.Kind == AskFault:
		return []Choice{ChooseApprove, ChooseAnswer, ChooseReject}
	case len(a.Known) > 0:
		return []Choice{ChooseKnown, ChooseAnswer, ChooseWaive, ChooseReject}
	case a.Environment && a.Waivable:
		return []Choice{ChooseRecheck, ChooseAnswer, ChooseWaive, ChooseReject}
	case a.Waivable:
		return []Choice{ChooseAnswer, ChooseWaive, ChooseReject}
	case a.Kind == AskDialogue || a.Default != "":
		return []Choice{ChooseAnswer, ChooseApprove, ChooseReject}
	}
	return []Choice{ChooseAnswer, ChooseReject}
}

// Takes reports whether the choice fits the ask.
func (a Ask) Takes(choice Choice) bool { return slices.Contains(a.Choices(), choice) }

func (r Reply) choice() Choice {
	switch {
	case r.Known:
		return ChooseKnown
	case r.Waive:
		return ChooseWaive
	}
	return Choice(r.Action)
}

// Reply returns the reply that makes the choice. It reports false for a way to resume.
func (c Choice) Reply(ask, text string) (Reply, bool) {
	reply := Reply{Ask: ask, Action: Action(c), Text: text, Waive: c == ChooseWaive, Known: c == ChooseKnown}
	if reply.Waive || reply.Known {
		reply.Action = Approve
	}
	return reply, reply.Action == Approve || reply.Action == Answer || reply.Action == Reject
}
