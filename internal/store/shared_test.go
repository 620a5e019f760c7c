package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"temper/internal/audit"
	"temper/internal/task"
)

// elsewhere returns the same store as another machine has it. With SQLite, that is another process of this one.
func (p place) elsewhere(t *testing.T) *Store {
	t.Helper()
	if p.address != "" {
		p.dir = t.TempDir()
	}
	return open(t, p)
}

func TestManyWritersKeepOneChainAndOneBudget(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		const writers, entries = 4, 10
		var writing sync.WaitGroup
		for i := range writers {
			s, step := at.elsewhere(t), &task.Task{
				ID: fmt.Sprint(i), Step: &task.Step{Run: "run"}, Ending: task.Ending{Status: task.Running},
			}
			lease := create(t, s, step)
			writing.Go(func() {
				for range entries {
					check(s.Record(t.Context(), audit.Entry{Action: "scan"}))
				}
				// Each takes all that it finds free of one dollar.
				check(lease.Reserve(step, func(pool task.Pool) {
					time.Sleep(10 * time.Millisecond)
					step.Ceiling = 1 - pool.ReservedUSD
				}))
			})
		}
		writing.Wait()
		s := at.elsewhere(t)
		finding := must(s.Chain().Verify(s.AuditLines(t.Context())))
		same(t, fmt.Sprint(true, writers*entries), fmt.Sprint(finding.Valid, finding.Entries))
		var reserved float64
		check(s.db.DB.QueryRow(`SELECT sum(ceiling) FROM tasks`).Scan(&reserved))
		same(t, 1, reserved)
	})
}

// This is what shows that each statement is portable.
func TestSpendingScansWritesAndChats(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx := open(t, at), t.Context()
		for range 2 {
			check(s.Spend(ctx, Expense{
				Project: "p", At: time.Now().Truncate(time.Hour), Billed: true,
				Usage: task.Usage{Input: 1 << 40, USD: 0.25},
			}))
		}
		same(t, 1<<41, must(s.Sums(ctx, ByModel, "p", 0))[0].Input)
		same(t, 0.5, must(s.BilledThisMonth(ctx)))
		check(s.ResetExpenses(ctx, ""))
		same(t, 0, must(s.BilledToday(ctx)))

		check(s.AddScan(ctx, audit.Entry{Subject: "s1"}, "p", "all", []byte("{}")))
		report, count, err := s.LastScan(ctx, "p", "")
		same(t, "{} 1 <nil>", fmt.Sprintf("%s %d %v", report, count, err))

		write := Write{ID: "w1", Root: "/p", Entry: audit.Entry{Subject: "a1"}}
		check(s.BeginWrite(ctx, write))
		same(t, 1, len(must(s.PendingWrites(ctx, "/p"))))
		check(s.EndWrite(ctx, write))
		same(t, 1, len(must(s.WritesOf(ctx, "a1"))))

		check(errors.Join(s.Chats.Add(ctx, "p", Chat{ID: "c1"}),
			s.Chats.AddMessages(ctx, "c1", Message{Role: "user", Content: "a\x00", At: time.Now()})))
		chat := must(s.Chats.Find(ctx, "p", "c1"))[0]
		chat.Name, chat.Summary, chat.Summarised = "n", "short", 1
		check(errors.Join(s.Chats.Label(ctx, chat), s.Chats.Summarise(ctx, chat)))
		chat = must(s.Chats.Find(ctx, "p", "n"))[0]
		same(t, "short a\ufffd", chat.Summary+" "+chat.Messages[0].Content)
		check(errors.Join(s.Chats.Clear(ctx, "c1"), s.Chats.Delete(ctx, "c1")))
	})
}
