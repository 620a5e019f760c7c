package agent_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"temper/internal/agent"
	"temper/internal/agent/agenttest"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/stack/stacks"
	"temper/internal/task"
)

func TestMeterCountsEachTokenOnceAndYieldsToTheAgent(t *testing.T) {
	var spend task.Usage
	m := agent.NewMeter(agenttest.Config(t, task.AgentSpec{}).Prices, func(e task.Event) {
		spend = spend.Plus(e.Usage)
	})
	want := func(input, output int64, usd float64) {
		t.Helper()
		if spend.Input != input ||
			spend.Output != output || math.Abs(spend.USD-usd) > 1e-12 || math.Abs(m.Total().USD-usd) > 1e-12 {
			t.Errorf("spent %+v, want %d in, %d out and $%g", spend, input, output, usd)
		}
	}
	m.Count("a", "sonnet", price.Tokens{Input: 1000, Output: 1})
	m.Count("b", "opus", price.Tokens{Input: 1000})
	m.Count("a", "", price.Tokens{Output: 100})
	m.Count("a", "", price.Tokens{Input: 1000, Output: 100})
	want(2000, 100, 0.007)
	m.Settle(nil)
	want(2000, 100, 0.007)
	m.Settle(map[string]task.Usage{
		"sonnet": {Input: 1000, Output: 100, USD: 0.002}, "opus[1m]": {Input: 1500, USD: 0.01},
	})
	want(2500, 100, 0.012)
}

func TestDiagnose(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    agent.Fault
	}{
		{400, "API key not valid. Please pass a valid API key.", agent.BadLogin},
		{401, "", agent.BadLogin},
		{429, "You exceeded your current quota, please check your plan and billing details.", agent.NoCredit},
		{
			0, "You exceeded your current quota, please check your plan and billing details. Please retry in 34.5s.",
			agent.Limited,
		},
		{402, "Insufficient Balance", agent.NoCredit},
		{429, "Rate limit reached. Add a payment method at https://example.com/account/billing.", agent.Limited},
		{429, "Too many requests for this API key", agent.Limited},
		{0, "Resource has been exhausted (e.g. check quota).", agent.Limited},
		{0, "The model does not exist or you do not have access to it.", agent.NoModel},
		{503, "The authentication service is down", agent.Unavailable},
		{0, "stream disconnected before completion", agent.Unavailable},
		{0, "[API Error: terminated]", agent.Unavailable},
		{400, "The input token count (2) exceeds the maximum number of tokens allowed (1).", agent.Full},
		{0, "Error: Session not found", agent.Gone},
		{400, "Unknown parameter", agent.Rejected},
		{0, "Incomplete response returned", agent.Unknown},
	} {
		if got := agent.Diagnose(c.status, c.message); got != c.want {
			t.Errorf("%d %q is fault %d, want %d", c.status, c.message, got, c.want)
		}
	}
}

func TestAllowFor(t *testing.T) {
	for script, want := range map[string]string{
		"docker build . | tail -5":          "Bash(docker build *)",
		"go build ./... && go install .":    "Bash(go install *)",
		"curl a; wget b; curl c":            "Bash(curl *),Bash(wget *)",
		"go build -o x $(pkg-config --a b)": "Bash(pkg-config *)",
		"go build > /elsewhere":             "Bash",
		"if":                                "Bash",
		"":                                  "",
	} {
		if got := agent.AllowFor(stacks.All(), script, []string{"go build", "tail"}); got != want {
			t.Errorf("%q needs %q, want %q", script, got, want)
		}
	}
}

func TestGrantsAreExactOrRefused(t *testing.T) {
	grants := func(rules ...string) (agent.Grants, error) {
		p := agent.Product{}.Find(agenttest.Config(t, task.AgentSpec{Allow: rules}))
		return p.Grants()
	}
	got, err := grants("Bash(docker build *)", "Bash(make:*)", "WebFetch")
	if want := (agent.Grants{Commands: []string{"docker build", "make"}, Fetch: true}); err != nil ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, rule := range []string{
		"Bash(make)", "Bash(git * main *)", "Bash( *)", "Edit(//etc/**)", "WebFetch(domain:example.com)",
	} {
		if _, err := grants(rule); err == nil {
			t.Errorf("%s was accepted", rule)
		}
	}
}

func TestChoosePayer(t *testing.T) {
	for _, c := range []struct{ key, plan, auth, want, keeps string }{
		{"k", "your plan", "auto", "your plan, not KEY", ""},
		{"", "your plan", "auto", "your plan", ""},
		{"k", "your plan", "api-key", "the API key in KEY", "k"},
		{"k", "", "auto", "the API key in KEY", "k"},
		{"", "", "auto", "the account that It is signed in to", ""},
		{"", "your plan", "api-key", "", ""},
	} {
		p := agent.Product{Title: "It"}.Find(agenttest.Config(t, task.AgentSpec{Auth: c.auth}))
		p.Login.Env = proc.Env{"KEY": c.key}
		err := p.ChoosePayer(agent.Accounts{Key: "KEY", Plan: c.plan})
		if (err != nil) != (c.want == "") || p.Payer().Label != c.want || p.Login.Env["KEY"] != c.keeps {
			t.Errorf("%+v: got %+v, %v", c, p.Login, err)
		}
	}
}

func TestJournalReadsWholeLinesOfThisTurnOnly(t *testing.T) {
	dir := t.TempDir()
	var read []int
	var j *agent.Journal
	text := ""
	for _, more := range []string{"1\n", "2\n3", "4\n", ""} {
		text += more
		if err := os.WriteFile(filepath.Join(dir, "day-talk"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if j == nil {
			s := &agent.Session{Turn: task.Turn{Conversation: "talk"}}
			j = agent.Follow(s, dir, func(id string) string { return "*-" + id }, func(n int) {
				read = append(read, n)
			})
		}
		j.CatchUp("talk")
	}
	if !slices.Equal(read, []int{2, 34}) {
		t.Errorf("read %v", read)
	}
}
