package configs_test

import (
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/configs"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

func file(name, text string) string { return "FILE: " + name + "\n```\n" + text + "\n```\n" }

func generation() configs.Generation {
	return configs.Generation{Prompt: "Create an nginx config", ApplyOptions: configs.ApplyOptions{Module: "nginx"}}
}

func TestFindingsGoBackToTheModelAndNothingIsWrittenWithoutApproval(t *testing.T) {
	w := at.New(t)
	w.Model.Say(file("nginx.conf", "broken"), file("nginx.conf", "mended"))
	receipt := at.Must(configs.Generate(t.Context(), w.Project(), generation()))
	at.Same(t, task.AwaitingApproval, receipt.Status)
	at.Holds(t, w.Model.Prompts()[1], "this line is broken")
	at.Same(t, "", w.Sh("git status --short"))

	at.Must(configs.Approve(t.Context(), w.User(), w.Find("last")))
	at.Same(t, "mended", w.Sh("cat nginx.conf"))
}

func TestARollbackSparesAFileThatWasEditedSince(t *testing.T) {
	w := at.New(t)
	w.Yes = true
	w.Model.Say(file("nginx.conf", "generated"))
	at.Must(configs.Generate(t.Context(), w.Project(), generation()))
	w.Sh("echo edited >>nginx.conf")
	_, err := configs.Rollback(t.Context(), w.Find("last"), false)
	at.Refused(t, err, "nginx.conf")
	at.Same(t, "generated\nedited", w.Sh("cat nginx.conf"))

	at.Must(configs.Rollback(t.Context(), w.Find("last"), true))
	at.Same(t, "", w.Sh("git status --short"))
}

func TestAModelCannotWriteOutsideTheProject(t *testing.T) {
	w := at.New(t)
	w.Yes = true
	w.Model.Say(file("../nginx.conf", "outside"), file("nginx.conf", "inside"))
	at.Must(configs.Generate(t.Context(), w.Project(), generation()))
	at.Same(t, "inside", w.Sh("test ! -e ../nginx.conf; cat nginx.conf"))
}
