package run

import (
	"strings"
	"testing"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
)

// A question about a failed run comes after the stages that were cut off, and a later plan may drop those.
func TestALaterStageDoesNotTakeADroppedOnesPlace(t *testing.T) {
	s := Fold(addStage(plan.Stage{ID: "follow-up", Needs: []string{"retro"}}))
	for name, want := range map[string]string{"retro": "retro-2", "follow-up": "follow-up-2", "sync": "sync"} {
		if got := s.freeStageID(name); got != want {
			t.Errorf("a new %s is called %s, want %s", name, got, want)
		}
	}
}

func TestAQuestionDoesNotWaitForWorkThatNeverBegan(t *testing.T) {
	s := Fold(addStage(plan.Stage{ID: "brief"}, plan.Stage{ID: plan.RecordsStage, Needs: []string{"brief"}}))
	s.stages["brief"].Status, s.stages[plan.RecordsStage].Status, s.End = Done, Skipped, &End{Status: Failed}
	if needs := s.answerAboutWork("").Needs; len(needs) != 1 || needs[0] != "brief" {
		t.Errorf("the answer needs %q, want the brief alone", needs)
	}
}

func TestRefusalsKeepTheirCommandsApart(t *testing.T) {
	s := Fold(nil)
	_, noFinding := s.ToFix([]string{"F1"})
	for _, err := range []error{
		noFinding,
		s.fits(&Ask{Kind: AskRejection}, Reply{Action: Approve, Waive: true}),
		s.fits(&Ask{Kind: AskGate}, Reply{Action: Approve, Drop: []string{"C9"}}),
		s.fits(&Ask{Kind: AskBudget, Daily: true, Text: "wait, then: muster resume", Advice: ", then: muster resume"}, Reply{Action: Answer, Text: "Go"}),
	} {
		if !strings.Contains(err.Error(), "muster ") || strings.Contains(fail.Reason(err), "muster ") {
			t.Errorf("%q has the reason %q", err, fail.Reason(err))
		}
	}
}
