package view

import (
	"fmt"

	"temper/internal/app/record"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/task"
)

// Conclude reports a task that this process has seen to its end.
func Conclude(con *console.Console, r record.Receipt) error {
	con.Exit = exit.OfReceipt(r)
	doc := Receipt(r)
	if r.ReadOnly && r.RunReceipt == nil && r.Status == task.Completed && con.Output.Format == "text" {
		// The answer is the result, and its receipt goes beside it.
		doc.Blocks = nil
		con.Progress.Close()
		if !con.Progress.IsSilent() {
			fmt.Fprint(con.Err, doc.Text(con.Painter(con.Err), false))
		}
		doc.Raw = layout.Block{Body: r.Output}
	}
	err := con.Report(r, doc)
	if r.Status == task.Errored && (!con.Output.IsDefault() || !console.IsTerminal(con.Out)) {
		con.Complain(r.Error, r.Try)
	}
	return err
}
