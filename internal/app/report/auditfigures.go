// Package report has the views of what is stored: the board, costs, the history and its figures. Apart from the
// record of the API's calls, it only reads.
package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/task"
)

// AuditFigures sum up the audit chain, which all projects share. Their names in JSON are DojOps'.
type AuditFigures struct {
	Entries   int64         `json:"totalEntries"`
	Integrity audit.Finding `json:"chainIntegrity"`
	CheckedAt time.Time     `json:"checkedAt"`
	// ByStatus counts the entries that record a success, a failure or a cancelling.
	ByStatus  map[string]int `json:"byStatus"`
	ByCommand []CommandUse   `json:"byCommand"`
	ByDate    map[string]int `json:"byDate"`
	// Timeline and Recent have the newest first.
	Timeline []audit.Entry `json:"timeline"`
	Recent   []audit.Entry `json:"recentEntries"`
}

// A CommandUse counts the entries of one action.
type CommandUse struct {
	Command string `json:"command"`
	Count   int    `json:"count"`
}

// SumUpAudit checks the whole chain, and counts its entries.
func SumUpAudit(ctx context.Context, u *scope.User) (f AuditFigures, err error) {
	const timeline, recent = 50, 20
	f = AuditFigures{
		CheckedAt: time.Now().UTC(), ByStatus: map[string]int{"success": 0, "failure": 0, "cancelled": 0},
		ByCommand: []CommandUse{}, ByDate: map[string]int{},
	}
	actions, counted := map[string]int{}, int64(0)
	f.Integrity, err = u.Store.Chain().Verify(func(each func(int64, []byte) error) error {
		return u.Store.AuditLines(ctx)(func(seq int64, line []byte) error {
			// After a repair, the check goes through the entries twice.
			if seq > counted {
				entry := gjson.GetManyBytes(line, "timestamp", "action", "detail")
				counted = seq
				actions[entry[1].Str]++
				f.ByDate[entry[0].Time().Local().Format(time.DateOnly)]++
				f.ByStatus[outcomeOf(entry[1].Str, entry[2].Str)]++
			}
			return each(seq, line)
		})
	})
	if err != nil {
		return f, err
	}
	delete(f.ByStatus, "")
	for _, action := range mostFirst(actions) {
		f.ByCommand = append(f.ByCommand, CommandUse{action, actions[action]})
	}
	f.Timeline, err = Entries(ctx, u, true, timeline)
	slices.Reverse(f.Timeline)
	f.Entries, f.Recent = f.Integrity.Entries, first(f.Timeline, recent)
	return f, err
}

// outcomeOf returns DojOps' word for how what an entry records has ended, or "" where it records no end.
func outcomeOf(action, detail string) string {
	word, _, _ := strings.Cut(detail, ":")
	switch status := task.Status(word); {
	case action == "verdict":
		return ""
	case action != "task" || status.HasResult():
		return "success"
	case status == task.Cancelled || status == task.Interrupted:
		return "cancelled"
	case stoppedUnfinished(status):
		return "failure"
	}
	return ""
}

// stoppedUnfinished reports whether a task has given up, or was stopped by a limit or an error.
func stoppedUnfinished(status task.Status) bool {
	return slices.Contains([]task.Status{
		task.Blocked, task.Stalled, task.MaxIterations, task.BudgetExceeded, task.TimedOut, task.Errored,
	}, status)
}
