package workspace

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"muster/internal/test/gittest"
)

func withRemote(t *testing.T) (*world, gittest.Repo) {
	w := newWorld(t)
	remote := gittest.New(t, nil, "--bare")
	w.user.Sh("git remote add origin " + remote.Dir + "; git config push.followTags true; git tag -am release v1")
	return w, remote
}

func TestPushNeverGoesOverAnothersCommit(t *testing.T) {
	w, remote := withRemote(t)
	w.leaveAlone()
	ctx, ref := t.Context(), "refs/heads/muster/run"
	first, rewritten := w.work(w.base, "touch a"), w.work(w.base, "touch b")
	w.ok(w.repo.Push(ctx, "origin", w.base, ref, ""))
	w.failsWith(w.repo.Push(ctx, "origin", first, ref, ""), ErrStale)
	w.ok(w.repo.Push(ctx, "origin", first, ref, w.base))
	w.failsWith(w.repo.Push(ctx, "origin", rewritten, ref, w.base), ErrStale)
	w.ok(w.repo.Push(ctx, "origin", rewritten, ref, first))
	w.is("the remote's refs", must(w.repo.RemoteRefs(ctx, "origin")), map[string]string{ref: rewritten})

	remote.Git("update-ref", ref, first)
	w.ok(w.repo.Fetch(ctx, "origin", ref+":"+Ref("r1", "theirs", 1)))
	w.is("fetched, and last pushed", w.user.Git("rev-parse", Ref("r1", "theirs", 1), "origin/muster/run"), first+"\n"+rewritten)
	w.failsWith(w.repo.Fetch(ctx, "origin", "refs/heads/nosuch"), ErrNoRemoteRef)
	w.fails(w.repo.Fetch(ctx, "origin", ref+":mine"), "leaves your branches alone")
}

func TestHooksHearOfBranchesOnly(t *testing.T) {
	w, remote := withRemote(t)
	ctx, ref := t.Context(), w.keep().Ref
	w.hook("pre-push", "echo found a secret >&2; exit 1")
	err := w.repo.Push(ctx, "origin", w.base, "muster/run", "")
	w.failsWith(err, ErrRefused)
	w.fails(err, "found a secret")
	w.ok(w.repo.Push(ctx, "origin", w.base, ref, ""))
	w.ok(w.repo.DeleteRemote(ctx, "origin", ref, Ref("r1", "never pushed", 1)))
	w.is("the remote's refs", remote.Git("for-each-ref"), "")
}

func TestARefusalIsNotAnOutage(t *testing.T) {
	w, remote := withRemote(t)
	push := func(to string) error { return w.repo.Push(t.Context(), to, w.base, "muster/run", "") }
	remote.Write(files{"hooks/pre-receive": "#!/bin/sh\necho protected; exit 1\n"})
	w.failsWith(push("origin"), ErrRefused)
	w.failsWith(push("nosuch"), ErrNoRemote)
	w.failsWith(second(w.repo.RemoteRefs(t.Context(), "nosuch")), ErrNoRemote)
	for status, want := range map[int]error{http.StatusUnauthorized: ErrRefused, http.StatusForbidden: ErrRefused, http.StatusBadGateway: ErrUnreachable} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		w.repo.git = w.repo.git.withEnv("no_proxy=*", "SSH_ASKPASS=")
		w.failsWith(w.repo.Push(t.Context(), server.URL, w.base, w.keep().Ref, ""), want)
		server.Close()
	}
	w.failsWith(push(remote.Dir+"/unmounted"), ErrUnreachable)
}
