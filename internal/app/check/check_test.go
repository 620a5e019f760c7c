package check_test

import (
	"encoding/json"
	"fmt"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/check"
	"temper/internal/scan"
	"temper/internal/scan/leaks"
)

func TestMain(m *testing.M) { at.Main(m) }

func located(report check.LintReport) (places []string) {
	for _, f := range report.Findings {
		places = append(places, fmt.Sprintf("%s:%d", f.Path, f.Line))
	}
	return places
}

func TestLintNamesFilesFromTheUsersFolderAndCreatesNothing(t *testing.T) {
	w := at.New(t)
	w.Write("top.conf", "broken\n")
	w.Write("sub/site.conf", "fine\nbroken\n")
	w.Dir += "/sub"
	report := at.Must(check.Lint(t.Context(), w.Caller, check.LintRequest{NoTools: true}))
	at.Same(t, []string{"site.conf:2"}, located(report))
	w.Sh(`test ! -e "$TEMPER_HOME"`)
}

func TestLintWithinAFolderFollowsNoLinkOutOfIt(t *testing.T) {
	w := at.New(t)
	w.Write("own.conf", "broken\n")
	w.Write("../project-other/private.conf", "broken\n")
	w.Sh("ln -s ../project-other/private.conf link.conf")
	report := at.Must(check.Lint(t.Context(), w.Caller, check.LintRequest{NoTools: true, Within: w.Dir}))
	at.Same(t, []string{"own.conf:1"}, located(report))
}

func TestExamineKeepsKeysAndOutsideFilesFromAModel(t *testing.T) {
	w := at.New(t)
	w.Write("server.pem", "a key")
	for name, says := range map[string]string{
		"server.pem": "never sent", ".git/config": "never sent", "../.gitconfig": "outside this project",
	} {
		_, err := check.Examine(t.Context(), w.User(), []check.ConfigFile{{Path: name}})
		at.Refused(t, err, says)
	}
}

func TestAScanIsComparedWithTheOneBefore(t *testing.T) {
	w := at.New(t)
	w.Scanners = []scan.Scanner{leaks.Scanner()}
	request := check.ScanRequest{Security: true, Offline: true, Compare: true}
	at.Same(t, 0, len(at.Must(check.Scan(t.Context(), w.Project(), request)).Findings))

	const token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	w.Write("deploy.sh", "TOKEN="+token+"\n")
	report := at.Must(check.Scan(t.Context(), w.Project(), request))
	at.Same(t, 1, len(report.Findings))
	at.Holds(t, string(at.Must(json.Marshal(report.Comparison))), "deploy.sh", "!"+token)
}
