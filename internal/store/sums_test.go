package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"temper/internal/audit"
	"temper/internal/task"
)

func TestGuidanceIsEitherHeardOrRefused(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx, one := open(t, at), t.Context(), &task.Task{ID: "a1", Ending: task.Ending{Status: task.Running}}
		lease := create(t, s, one)
		check(errors.Join(s.Tell(ctx, "a1", "first", false), s.Tell(ctx, "a1", "둘\x00", false)))
		same(t, []string{"first", "둘\ufffd"}, must(lease.Guidance(one, true)))
		check(s.Tell(ctx, "a1", "third", false))
		one.Guidance = make([]task.Guidance, 2)
		same(t, []string{"third"}, must(lease.Guidance(one, false)))

		one.Guidance = make([]task.Guidance, 3)
		same(t, 0, len(must(lease.Guidance(one, true))))
		same(t, true, errors.Is(s.Tell(ctx, "a1", "too late", false), ErrEnding))
		for status, refused := range map[task.Status]bool{task.Blocked: false, task.Completed: true} {
			one.Status = status
			check(lease.Save(one, one.Event()))
			same(t, refused, errors.Is(s.Tell(ctx, "a1", "afterwards", false), ErrClosed))
		}
	})
}

func TestTasksAreSelectedByStageStatusAndPrefix(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx := open(t, at), t.Context()
		var tasks []*task.Task
		for i, status := range []task.Status{task.Running, task.Blocked, task.Stalled, task.Pending, task.Blocked} {
			one := &task.Task{
				ID: fmt.Sprint("aa", i), Created: time.Unix(int64(i), 0), Origin: task.Origin{Project: "p"},
				Ending: task.Ending{Status: status},
			}
			tasks = append(tasks, one)
			if i > 2 {
				one.Step = &task.Step{Run: "aa0"}
			}
		}
		check(s.Add(ctx, tasks))
		for query, want := range map[Query]string{
			{Stage: task.StageAsking, Project: "p"}: "aa1 ", {Stage: task.StageLive}: "aa0 ",
			{Run: "aa0", Status: task.Blocked}: "aa4 ",
			{Begun: true, Limit: 2}:            "aa4 aa2 ", {NoSteps: true, Limit: 1}: "aa2 ",
			{IDPrefix: "a", Limit: 2}: "aa0 aa1 ", {IDPrefix: "aa3"}: "aa3 ",
			{IDPrefix: "a%"}: "", {IDPrefix: "\xff\x00"}: "", {Project: "q"}: "",
		} {
			var got string
			for _, one := range must(s.Tasks(ctx, query)) {
				got += one.ID + " "
			}
			same(t, want, got)
		}
		check(errors.Join(s.Record(ctx, audit.Entry{}), s.Record(ctx, audit.Entry{})))
		var order []int64
		check(s.NewestAuditLines(ctx, 0)(func(seq int64, _ []byte) error {
			order = append(order, seq)
			return nil
		}))
		same(t, []int64{2, 1}, order)
	})
}

// figures returns all that the store says of tasks and spending.
func figures(ctx context.Context, s *Store) (lines []string) {
	for _, project := range []string{"", "p0", "p1"} {
		for _, facet := range []Facet{ByDay, ByMonth, ByModel, ByProject, ByTask} {
			for _, sum := range must(s.Sums(ctx, facet, project, 0)) {
				lines = append(lines, fmt.Sprint(project, sum))
			}
		}
		for _, tally := range must(s.Tallies(ctx, project)) {
			lines = append(lines, fmt.Sprint(project, tally))
		}
		lines = append(lines, fmt.Sprint(project, must(s.OnCalls(ctx, project))))
	}
	slices.Sort(lines)
	return append(lines, fmt.Sprint(must(s.BilledToday(ctx)), must(s.BilledThisMonth(ctx))))
}

func TestSumsKeptAlongTheWayEqualThoseOfAnUpgrade(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx, dice := open(t, at), t.Context(), rand.New(rand.NewPCG(1, 2))
		var billed float64
		for i := range 8 {
			one := &task.Task{
				ID: fmt.Sprint("t", i), Origin: task.Origin{Project: fmt.Sprint("p", i%2)},
				Payer: task.Payer{Subscription: i%3 == 0},
			}
			if i == 0 || i == 2 {
				one.Step = &task.Step{Run: "run"}
			}
			lease := create(t, s, one)
			for range 3 {
				usage := task.Usage{
					Model: fmt.Sprint("m", dice.IntN(2)), Input: 5, CacheRead: 2, Output: 1, USD: 0.25, Reported: true,
				}
				one.Spend, one.Status = one.Spend.Plus(usage), []task.Status{
					task.Running, task.Blocked, task.Completed,
				}[dice.IntN(3)]
				check(lease.Save(one, task.Event{Kind: task.EventSpend, Usage: usage}))
				if !one.Payer.Subscription {
					billed += usage.USD
				}
			}
			check(s.Spend(ctx, Expense{
				Project: one.Origin.Project, At: time.Now().AddDate(0, 0, -40*(i+1)), Billed: true,
				Usage: task.Usage{USD: 1},
			}))
		}
		month := must(s.Sums(ctx, ByMonth, "", 1))[0]
		same(t, fmt.Sprint(billed, billed, 7, 8*3*7),
			fmt.Sprint(must(s.BilledThisMonth(ctx)), month.BilledUSD, month.Tasks, month.Input))
		same(t, []float64{8, 1.5}, []float64{must(s.OnCalls(ctx, "")), must(s.SpentBySteps(ctx, "run"))})
		same(t, 3, len(must(s.Sums(ctx, ByTask, "p1", 3))))
		ofRun := slices.DeleteFunc(must(s.SumsOf(ctx, "run")), func(sum Sum) bool { return sum.Facet != ByTask })
		same(t, fmt.Sprint(2, 0.75), fmt.Sprint(len(ofRun), ofRun[0].BilledUSD+ofRun[0].EstimatedUSD))

		kept := figures(ctx, s)
		must(s.db.Exec(
			`DELETE FROM sums; DELETE FROM tallies; DELETE FROM quarters; UPDATE tasks SET stage = '', class = ''`))
		check(s.Recount(ctx))
		same(t, kept, figures(ctx, s))

		other := must(s.Sums(ctx, ByMonth, "p1", 0))
		check(s.ResetExpenses(ctx, "p0"))
		same(t, fmt.Sprint(other), fmt.Sprint(must(s.Sums(ctx, ByMonth, "", 0))))
		same(t, other[0].BilledUSD, must(s.BilledThisMonth(ctx)))
		partly := figures(ctx, s)
		check(s.Recount(ctx))
		same(t, partly, figures(ctx, s))

		check(s.ResetExpenses(ctx, ""))
		reset := figures(ctx, s)
		check(s.Recount(ctx))
		same(t, reset, figures(ctx, s))
		same(t, 0, len(must(s.Sums(ctx, ByProject, "", 0))))
	})
}

func TestAnOlderStoreIsSummedUpWhenItIsOpened(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx := open(t, at), t.Context()
		// The store is taken back to nothing, and then up to the migration before the sums.
		files := must(fs.Sub(migrations, "migrations"))
		var tables []string
		for _, name := range must(fs.Glob(files, "*")) {
			for _, made := range regexp.MustCompile(`CREATE TABLE (\w+)`).
				FindAllSubmatch(must(fs.ReadFile(files, name)), -1) {
				tables = append(tables, string(made[1]))
			}
		}
		for _, table := range slices.Backward(append(tables, goose.DefaultTablename)) {
			must(s.db.Exec(`DROP TABLE ` + table))
		}
		dialect := goose.DialectSQLite3
		if s.db.shared {
			dialect = goose.DialectPostgres
		}
		must(must(goose.NewProvider(dialect, s.db.DB, files)).UpTo(ctx, 5))
		must(
			s.db.Exec(
				`INSERT INTO tasks VALUES ('a1', 'p', 'blocked', 1, 1, 1, 0, FALSE, 0, '{"id":"a1",` +
					`"status":"blocked","spend":{"reported":true}}', '', 0, 0)`))
		must(s.db.Exec(`INSERT INTO spend VALUES ('p', 'a1', 1, $1, 'm', 1, 1, 0, 0, 0.5, TRUE, TRUE)`, now()))

		s = open(t, at)
		same(t, []Tally{{Class{Status: task.Blocked, Stage: task.StageAsking, Priced: true}, 1}},
			must(s.Tallies(ctx, "p")))
		same(t, 1, len(must(s.Tasks(ctx, Query{Stage: task.StageAsking}))))
		same(t, []float64{0.5, 0.5}, []float64{
			must(s.BilledThisMonth(ctx)), must(s.Sums(ctx, ByTask, "p", 1))[0].BilledUSD,
		})
	})
}
