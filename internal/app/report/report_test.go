package report_test

import (
	"strings"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/report"
)

func TestMain(m *testing.M) { at.Main(m) }

const costsTwo = `echo 2 >"$TEMPER_COST_FILE"; `

func TestTheBoardPutsWhatIsReadyBeforeWhatHasStopped(t *testing.T) {
	w := at.New(t)
	ready, stopped := w.Run(at.Solve), w.Run("touch half")
	board := at.Must(report.ReadBoard(t.Context(), w.Project(), report.BoardQuery{}))
	var ids []string
	for _, receipt := range board.NeedsYou {
		ids = append(ids, receipt.TaskID)
	}
	at.Same(t, []string{ready.TaskID, stopped.TaskID}, ids)
	at.Same(t, []int{2, 1, 0}, []int{board.Counts.Total, board.Counts.Verified, board.Counts.Live})
}

func TestTheCostOfAVerifiedTaskIncludesThoseThatFailed(t *testing.T) {
	w := at.New(t)
	w.Run(costsTwo + at.Solve)
	failed := w.Run(costsTwo + "touch half")
	costs := at.Must(report.SumCosts(t.Context(), w.Project(), report.CostQuery{}))
	at.Same(t, 4, costs.TotalUSD)
	at.Same(t, new(4.0), costs.PerVerifiedUSD)
	at.Same(t, 2, at.Must(report.SumCosts(t.Context(), w.Project(), report.CostQuery{Task: failed.TaskID})).TotalUSD)
}

func TestAnExportOfTheAuditChainShowsAnEdit(t *testing.T) {
	w := at.New(t)
	w.Run(at.Solve)
	var export strings.Builder
	at.Must(report.ExportAudit(t.Context(), w.User(), &export))
	for text, valid := range map[string]bool{
		export.String(): true, strings.Replace(export.String(), "completed", "cancelled", 1): false,
	} {
		w.Write("../export", text)
		at.Same(t, valid, at.Must(report.VerifyAudit(t.Context(), w.User(), w.Dir+"/../export", "")).Valid)
	}
}
