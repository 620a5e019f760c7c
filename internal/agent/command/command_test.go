package command_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"temper/internal/agent/agenttest"
	"temper/internal/agent/command"
	"temper/internal/proc"
	"temper/internal/task"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

type shell struct{ proc.Shell }

func (*shell) Root() string { return "/" }

func (s *shell) Exec(ctx context.Context, cmd proc.Command) (int, error) {
	cmd.Dir, cmd.Env = s.Root(), append(cmd.Env, "PATH="+os.Getenv("PATH"))
	return s.Shell.Exec(ctx, cmd)
}

func run(t *testing.T, script string) agenttest.Playback {
	t.Helper()
	built, err := command.New(t.Context(), agenttest.Config(t, task.AgentSpec{Command: script}))
	if err != nil {
		t.Fatal(err)
	}
	var sh shell
	defer sh.Close()
	var p agenttest.Playback
	p.Reply, p.Err = built.Turn(t.Context(), &sh, task.Turn{
		Prompt: "the prompt", Model: "small", BudgetUSD: 1.5, Observe: func(e task.Event) {
			if e.Kind == task.EventSpend {
				p.Spend = e.Usage
			}
		},
	})
	return p
}

func TestContract(t *testing.T) {
	for _, test := range []struct{ script, want string }{
		{`cat; echo " $TEMPER_MODEL $TEMPER_BUDGET_USD"; echo noise >&2`, "message: the prompt small 1.5000"},
		{`echo half; echo why >&2; exit 3`, "failure: the agent's command exited with code 3: why"},
		{`/no/such/agent`, `error: the agent's command "/no/such/agent" could not start`},
		{`echo -1 >"$TEMPER_COST_FILE"`, `error: the agent's command wrote "-1" to TEMPER_COST_FILE`},
		{`echo NaN >"$TEMPER_COST_FILE"`, `error: the agent's command wrote "NaN" to TEMPER_COST_FILE`},
	} {
		if got := run(t, test.script).Ending(); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s\ngot  %s\nwant %s", test.script, got, test.want)
		}
	}
}

func TestCostCountsAlsoWhenTheCommandFails(t *testing.T) {
	if spend := run(t, `echo '$0.25' >"$TEMPER_COST_FILE"; exit 1`).Spend; spend.USD != 0.25 || !spend.Reported {
		t.Errorf("got %+v", spend)
	}
	if spend := run(t, "true").Spend; spend.Reported {
		t.Errorf("got %+v from a command that said nothing", spend)
	}
}

func TestTheEndOfAFloodIsTheMessage(t *testing.T) {
	p := run(t, "yes a-line-of-output | head -n 200000; echo the end")
	if len(p.Message) > 1<<20 || !strings.HasSuffix(p.Message, "\nthe end") {
		t.Errorf("got %d bytes: %s", len(p.Message), task.Clip(p.Message, 100))
	}
}

func TestWhatCannotBeKeptIsRefused(t *testing.T) {
	for _, spec := range []task.AgentSpec{{Command: " "}, {Command: "true", Allow: []string{"Bash"}}} {
		if _, err := command.New(t.Context(), agenttest.Config(t, spec)); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
}
