package prompt

import (
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/terminal"
)

func TestAShellAsksWhetherToKeepEdits(t *testing.T) {
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{})
	done := r.Ends(task.Completed, "run", "add a file", "--agent-command", r.Agent("touch made"),
		"--check", "test -e made")
	for _, answer := range []string{"n", "y"} {
		shell := r.Command("shell", "--", "sh", "-c", "echo ready; read name; touch $name; exit 5")
		screen, err := terminal.Start(shell, 300, 40)
		if err != nil {
			t.Fatal(err)
		}
		u := &user{Terminal: screen, t: t}
		u.Shows("ready")
		u.Type("file-" + answer + "\r")
		u.answer(answer + "\r")
		outcome := map[string]string{"n": "are not part of the task; to add them", "y": "are a commit on"}[answer]
		u.endsWith(5, "you have changed file-"+answer, outcome)
	}
	files := strings.Fields(r.Sh("git ls-tree --name-only " + done.Branch))
	if strings.Join(files, " ") != "file-y made" {
		t.Errorf("the branch has %q", files)
	}
}
