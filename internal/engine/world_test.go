package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"temper/internal/engine"
	"temper/internal/task"
)

// A world is all that a loop touches, in memory. Its workspace is one string, and its judge
// reads that string: "good…" passes, "weak…" needs review, "old…" leaves old failures.
type world struct {
	files string
	// turns are the agent's, in order. The last one repeats.
	turns   []move
	taken   []task.Turn
	prepare error
	deliver error

	stored []byte
	events []task.Event
	pause  time.Time
	told   []string
	// earlier is what other tasks have been billed this month.
	earlier float64
	// saves, unless negative, is the number of saves that succeed before the store is gone.
	saves     int
	delivered task.Snapshot
}

// A move is one turn of the agent.
type move func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error)

var errPowerCut = errors.New("power cut")

const done = "\n<promise>COMPLETE</promise>"

// writes is a turn that leaves the files so, with this final message.
func writes(files, message string) move {
	return func(_ context.Context, w *world, turn task.Turn) (task.Reply, error) {
		turn.Observe(task.Event{Kind: task.EventConversation, Text: "talk"})
		w.files = files
		return task.Reply{Message: message}, nil
	}
}

func fails(err error) move {
	return func(context.Context, *world, task.Turn) (task.Reply, error) { return task.Reply{}, err }
}

// hangs is a turn that leaves the files so, shows life at the given interval, and never ends.
func hangs(files string, pulse time.Duration) move {
	return func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error) {
		for w.files = files; ; turn.Observe(task.Event{Kind: task.EventAlive}) {
			select {
			case <-ctx.Done():
				return task.Reply{}, ctx.Err()
			case <-time.After(pulse):
			}
		}
	}
}

func newWorld(turns ...move) *world { return &world{turns: turns, saves: -1} }

func newTask() *task.Task {
	return &task.Task{
		ID: "t1", Work: "base", Origin: task.Origin{Base: "base", Dir: ".", From: "."},
		Spec: task.Spec{
			Goal: "mend the clock", Verify: task.VerifySpec{Checks: []string{"make test"}},
			Limits: task.DefaultLimits(),
		},
	}
}

func (w *world) loop() engine.Loop {
	return engine.Loop{
		Workspace: w, Agent: w, Judge: w, Delivery: w, Ledger: w, Mask: strings.NewReplacer("hunter2", "***").Replace,
	}
}

// run sees the task to its end, and returns it as it was stored.
func (w *world) run(t *testing.T, job *task.Task) *task.Task {
	t.Helper()
	if err := w.loop().Run(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	return w.load()
}

func (w *world) load() *task.Task {
	t := newTask()
	_ = json.Unmarshal(w.stored, t) // Nothing stored yet leaves a new task.
	return t
}

func (w *world) Restore(_ context.Context, snapshot task.Snapshot) error {
	w.files = string(snapshot)
	return nil
}

func (w *world) Snapshot(context.Context) (task.Snapshot, error) { return task.Snapshot(w.files), nil }

func (w *world) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	w.taken = append(w.taken, turn)
	return w.turns[min(len(w.taken), len(w.turns))-1](ctx, w, turn)
}

func (w *world) Prepare(context.Context) error { return w.prepare }

func (w *world) Judge(_ context.Context, work task.Snapshot) (task.Verdict, error) {
	v := task.Verdict{Tree: task.Snapshot(strings.TrimSuffix(string(work), " unformatted")), Proof: task.ProofNone}
	switch word, rest, _ := strings.Cut(string(work), " "); word {
	case "good", "green":
		v.Outcome, v.Proof = task.Pass, task.ProofFixed
	case "weak":
		v.Outcome, v.Reason, v.Findings = task.Review, "a test was deleted", "TestTick is gone"
	case "old":
		v.Outcome, v.Reason, v.Findings = task.OldFailures, "TestOld still fails", "TestOld"
	default:
		v.Outcome, v.Reason, v.Findings = task.Fail, "make test fails", "clock_test.go:7: got 13, want 1"
		v.Checks = []task.CheckResult{{TestsFailed: 1, Failing: []string{"Test" + word + rest[:min(len(rest), 1)]}}}
	}
	return v, nil
}

func (w *world) Deliver(_ context.Context, t *task.Task) (task.Delivered, error) {
	if w.deliver == nil {
		w.delivered = t.Work
	}
	return task.Delivered{Branch: "b", Of: t.Work}, w.deliver
}

func (w *world) Save(t *task.Task, event task.Event) (err error) {
	if w.saves == 0 {
		return errPowerCut
	}
	w.saves--
	w.stored, err = json.Marshal(t)
	return errors.Join(err, w.Log(event))
}

func (w *world) Log(event task.Event) error {
	w.events = append(w.events, event)
	return nil
}

func (w *world) Pause(_ string, until time.Time) error {
	w.pause = until
	return nil
}

func (w *world) Guidance(t *task.Task, _ bool) ([]string, error) {
	return w.told[len(t.Guidance):], nil
}

func (w *world) PausedUntil(string) (time.Time, error) { return w.pause, nil }

func (w *world) BilledToday() (float64, error)     { return w.BilledThisMonth() }
func (w *world) BilledThisMonth() (float64, error) { return w.earlier + w.load().Spend.USD, nil }

func (w *world) Reserve(*task.Task, func(task.Pool)) error { return errors.New("a world has no run") }
