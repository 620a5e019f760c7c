package forge

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestGit(t *testing.T) {
	w := newWorld(t, Options{})
	dir := t.TempDir()
	at := func(r *Repo, token string) string {
		return strings.Replace(r.CloneURL, "//", "//x-access-token:"+token+"@", 1)
	}
	// sh wants success, or a failure that says what is given.
	sh := func(script, failure string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec",
			`commit() { git add -A; git -c user.name=A -c user.email=a@example.com commit -qm a "$@"; }; `+script)
		cmd.Dir, cmd.Env = dir, append(w.gitEnv(), "HOME="+dir, "GIT_TERMINAL_PROMPT=0")
		if out, err := cmd.CombinedOutput(); (err == nil) != (failure == "") ||
			!strings.Contains(string(out), failure) {
			t.Fatalf("%s: %v, want %q\n%s", script, err, failure, out)
		}
	}
	sh("git clone "+w.shop.CloneURL+" .", "could not read Username")
	sh("git clone "+at(w.shop, w.UserToken("stranger"))+" .", "not found")
	// More than git's buffer holds, so that it is sent in chunks.
	sh("git clone "+at(w.shop, w.bot)+" .; head -c 1200000 /dev/urandom >big; commit; git push origin HEAD:work", "")
	pull := w.dev.OpenPull(Proposal{Head: "work"})
	sh("git rm big; echo a >a; commit --amend; git push -f origin HEAD:work", "")
	w.same(each(w.shop.Pushes(), func(p Push) string { return fmt.Sprintf("%s %s %t", p.By, p.Ref, p.Forced) }),
		[]string{"temper[bot] refs/heads/work false", "temper[bot] refs/heads/work true"})
	w.same(w.shop.Issue(pull).HeadSHA, w.shop.SHA("work"))
	sh("git push origin HEAD:refs/pull/9/head", "deny updating a hidden ref")
	sh("git push "+at(w.shop, w.mint(201, `{"permissions":{"contents":"read"}}`))+" HEAD:other", "403")
	sh("mkdir -p .github/workflows; echo a >.github/workflows/ci.yml; commit; git push origin HEAD:work",
		"refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` "+
			"without `workflows` permission")
	sh("git push "+at(w.shop, w.UserToken("dev"))+" HEAD:work", "")

	open := w.NewRepo("acme/open", Files{"a": "1", "b": "1"}, RepoOptions{DefaultBranch: "trunk"})
	w.Install(open)
	fork := open.As("guest").Fork()
	fork.As("guest").Push("idea", Files{"a": "2"})
	open.As("guest").OpenPull(Proposal{Head: "idea", From: fork})
	fork.As("guest").Push("idea", Files{"b": Deleted})
	w.same(open.Files("refs/pull/1/head"), Files{"a": "2"})
	sh("git fetch "+open.CloneURL+" refs/pull/1/head", "")
	sh("git push "+open.CloneURL+" HEAD:other", "could not read Username")
	sh("git push "+at(fork, w.bot)+" HEAD:other", "Permission to guest/open.git denied to temper[bot]")
	w.ExpireTokens()
	sh("git fetch origin", "Authentication failed")
}
