//go:build tools

package writes

import (
	"testing"

	"temper/test/rig"
)

func withLFS(t *testing.T, settings string) *rig.Repo {
	t.Helper()
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{"answer": "wrong\n"})
	r.Sh(settings + `
		git lfs install --skip-repo; git lfs track '*.bin'; echo old >old.bin; git add -A; git commit -qm large
		git init -q --bare ~/remote.git; git remote add origin ~/remote.git; git push -qu origin main`)
	return r
}

func TestLargeFilesOutlastTheUsersPruning(t *testing.T) {
	for name, settings := range map[string]string{"usual": "", "own folder": "git config lfs.storage ~/large"} {
		t.Run(name, func(t *testing.T) {
			r := withLFS(t, settings)
			r.Sh("echo private >draft.bin; git remote remove origin")
			r.Ends("completed", "run", "go", "--check", "grep -q new new.bin", "--agent-command",
				r.Agent("grep -q old old.bin; echo new >new.bin; echo more >>draft.bin"))
			const storage = `"$(git lfs env | sed -n s/^LocalMediaDir=//p)"`
			r.Holds(r.Sh("grep -rh . "+storage), "!private")
			r.Sh("rm -r " + storage)
			r.Temper("prune", "--older-than", "1h")
			r.Ends("completed", "merge")
			r.Holds(r.Sh("cat new.bin draft.bin"), "new\nprivate\nmore")
		})
	}
}

func TestABranchComesWithItsLargeFiles(t *testing.T) {
	r := withLFS(t, "")
	done := r.Ends("completed", "run", "go", "--check", "true", "--agent-command", r.Agent("echo new >new.bin"))
	r.Holds(r.Sh("git switch -q "+done.Branch+"; cat new.bin"), "new", "!oid")
}

func TestAMissingLargeFileStopsAMergeBeforeItWrites(t *testing.T) {
	r := withLFS(t, "")
	r.Ends("completed", "run", "go", "--check", "true", "--agent-command",
		r.Agent("echo right >answer; echo new >new.bin"))
	r.Sh(`rm -r .git/lfs "$TEMPER_HOME"/snapshots/*/lfs`)
	before := r.State()
	for range 2 {
		if outcome := r.Temper("merge"); outcome.Exit != 1 || r.State() != before {
			t.Fatalf("%s\n%s", outcome, r.State())
		}
	}
}
