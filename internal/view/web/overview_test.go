package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// lacks fails if the page has any of the texts.
func (s *site) lacks(page string, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if strings.Contains(page, text) {
			s.Errorf("the page has %q", text)
		}
	}
}

func TestWordsAreSaidToWaitOnlyUntilAnAuthorHasThem(t *testing.T) {
	t.Parallel()
	s := serve(t, "BROKEN=yes")
	id := s.start("Fix the crash", fix)
	must(s.app.Tell(t.Context(), id, "Be brief"))(t)
	must(s.app.Drive(t.Context(), id))(t)
	s.lacks(s.get("/runs/"+id, http.StatusOK, "Waiting for you"), "your words are kept")
	s.post("/runs/"+id+"/tell", url.Values{"text": {"Try harder"}}, http.StatusOK, "your words are kept")
}

func TestAWaivedFindingHidesNoOtherWaiver(t *testing.T) {
	t.Parallel()
	script := t.TempDir() + "/script"
	s := serve(t, "SCRIPT="+script)
	s.write(script, `case $MUSTER_KIND/$MUSTER_TASK in
	review/t1) echo '{"verdict":"reject","summary":"No.","criteria":['"$rulings"'],"findings":[{"text":"Never good."}]}' >"$MUSTER_RESULT"; exit ;;
	build/t2) echo BUG >notes.go ;;
	esac`)
	view := s.drive("A notes app", project)
	for len(view.Asks) > 0 {
		must(0, s.app.Reply(t.Context(), view.ID, run.Reply{Ask: view.Asks[0].ID, Action: run.Approve, Waive: true}))(t)
		view = must(s.app.Drive(t.Context(), view.ID))(t)
	}
	const tasks = `2 of 2 tasks, <span class="waiting toned">2 waived`
	s.get("/", http.StatusOK, tasks)
	_, open, _ := strings.Cut(s.get("/runs/"+view.ID, http.StatusOK, tasks), `id="open"`)
	open, _, _ = strings.Cut(open, "</section>")
	if strings.Count(open, "Never good") != 1 || !strings.Contains(open, "waived at t2") {
		t.Errorf("still open: %s", open)
	}
}

func TestARefusedRecordNamesNoCommandBesideItsForm(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.write(s.app.Root()+"/.git/hooks/commit-msg", "#!/bin/sh\n! head -1 \"$1\" | grep -qi record\n")
	s.shell("chmod +x .git/hooks/commit-msg")
	view := s.drive("A notes app", triage.Pins{Entry: triage.NewProject, Level: triage.Moderate, Autonomy: triage.Auto})
	if len(view.Asks) != 1 || !strings.Contains(view.Asks[0].Text, "give one: muster answer") {
		t.Fatalf("the run asks %+v", view.Asks)
	}
	s.lacks(s.get("/runs/"+view.ID, http.StatusOK, "give one"), "muster answer")
}

func TestNoMergeIsOfferedIntoTheRunsOwnBranch(t *testing.T) {
	t.Parallel()
	s := serve(t)
	view := s.drive("Fix the crash", fix)
	s.shell("git switch -q " + view.Branch)
	s.lacks(s.get("/runs/"+view.ID, http.StatusOK, "You have it checked out", `id="publish"`), `id="merge"`)
}

func TestARunGoesOnOnceItsLeaderIsFinishedAfterAll(t *testing.T) {
	t.Parallel()
	s := serve(t)
	leader := s.start("Fix the crash", fix)
	must(s.app.Cancel(t.Context(), leader))(t)
	id := must(s.app.Start(t.Context(), app.Request{Text: "Why did it crash?", After: leader}))(t)
	must(s.app.Drive(t.Context(), id))(t)
	s.lacks(s.get("/runs/"+id, http.StatusOK, "which was cancelled", "Check again"), "muster revise", "muster resume")

	s.post("/runs/"+leader+"/revise", url.Values{"text": {"Fix it after all"}}, http.StatusOK)
	s.wait(leader)
	s.post("/runs/"+id+"/reply", url.Values{"ask": {"A1"}, "do": {"A1 recheck"}}, http.StatusOK)
	if view := s.wait(id); view.Status != run.Done {
		t.Errorf("the run came to %+v", view)
	}
}
