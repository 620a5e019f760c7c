package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"temper/internal/proc"
	"temper/internal/stack/stacks"
	"temper/internal/task"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

// In a checkout large enough to be watched, a snapshot still has all that an agent did,
// and the judge's folder still holds nothing but the tree, whatever was done to it.
func TestAWatchedFolderMissesNothing(t *testing.T) {
	ctx, top := t.Context(), t.TempDir()
	env := proc.Env{"PATH": os.Getenv("PATH"), "HOME": top, "GIT_CONFIG_NOSYSTEM": "1"}
	sh := func(dir, script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Env = dir, env.List()
		out, _ := cmd.Output()
		return string(out)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sh(top, `git init -q project; cd project; echo '*.log' >.gitignore
		for d in $(seq 0 9); do mkdir -p d$d/deep; (cd d$d/deep; touch ../f $(seq -f a-rather-long-name-%g 250)); done`)
	project, err := Find(ctx, env, filepath.Join(top, "project"), filepath.Join(top, "state"), stacks.All())
	must(err)
	must(project.Attach(ctx))
	base, err := project.Snapshot(ctx)
	must(err)
	config := Config{Origin: task.Origin{Base: base, Dir: "."}, Env: env}
	worktree, err := project.Worktree(ctx, "t", config)
	must(err)
	defer worktree.Close()
	site, err := project.JudgeCheckout(ctx, config, top)
	must(err)
	defer site.Close()
	must(worktree.Restore(ctx, base))

	deeds := []string{
		"echo $n >>$a/f", "rm $a/f", "chmod +x $a/f", "mkdir -p $a/new$n/in; echo $n >$a/new$n/in/f",
		"mv $a/deep $b/moved$n", "rm -r $a; echo $n >$a",
		"mkdir -p $a/logs; echo $n >$a/logs/$n.log", "echo $n | tee */logs/kept", "echo '!*.log' >$a/.gitignore",
		"ln -s $n $a/link$n",
		"rm -r $a; ln -s $b $a", "for f in $a/deep/*1; do echo $n >$f; done", "echo $n | tee */new*/in/f */moved*/f",
	}
	const contents = `find . -name .git -prune -o ! -name '*.log' -type f -exec cksum {} + -perm -100 -print -o ` +
		`-type l -print | sort`
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 2 * len(deeds) {
		deed := func(i int) string {
			return fmt.Sprintf("n=%d a=d%d b=d%d; %s", n, random.IntN(10), random.IntN(10), deeds[i%len(deeds)])
		}
		sh(worktree.Root(), deed(n))
		work, err := worktree.Snapshot(ctx)
		must(err)
		if whole, err := worktree.files.scan(ctx); err != nil || whole != string(work) {
			t.Fatalf("after %q, the snapshot lacks something (%v)", deeds[n%len(deeds)], err)
		}
		_, err = site.Checkout(ctx, string(work), nil, nil)
		must(err)
		if n%4 == 3 && sh(site.Root(), contents) != sh(worktree.Root(), contents) {
			t.Fatalf("by deed %d, the judge's folder differs from the tree", n)
		}
		sh(site.Root(), deed(random.IntN(len(deeds))))
	}
	if runtime.GOOS == "linux" && (worktree.watch.narrow(worktree.files).scope == nil || !site.watch.settled) {
		t.Error("the folders were not watched")
	}
}
