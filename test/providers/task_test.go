package providers

import (
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestAKeyIsEnoughForAVerifiedTask(t *testing.T) {
	// Four replies, each of 1,000 tokens in and 100 out.
	costs := []float64{0.012, 0.012, 0.0112, 0.009, 0.00168, 0, 0}
	for i, s := range overHTTP() {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			u := newUser(t, done(), s.use(theFix()),
				s.use(scripted.Call{Name: "shell", Input: `{"command":"./test.sh"}`}), done()).with(s.service)
			args := []string{"run", goal}
			if s.model != service(s.service).Model {
				args = append(args, "--model", s.model)
			}
			r := u.verifies(2, args...)
			if math.Abs(r.CostUSD-costs[i]) > 1e-9 || r.Model != s.model ||
				r.InputTokens != 4000 || !u.last().Mentions(finding) || !u.last().Mentions("exit code 0") {
				t.Error(r)
			}
			requests := u.model.Requests()
			if size := len(requests[0].Body); size >= 4000 {
				t.Errorf("the first request has %d bytes", size)
			}
			t.Logf("the first request has %d bytes", len(requests[0].Body))
			for i := 1; i < len(requests); i++ {
				extends(t, requests[i-1].Body, requests[i].Body)
			}
		})
	}
}

// extends fails the test unless a request is the one before it, byte for byte, with more messages.
func extends(t *testing.T, before, after string) {
	t.Helper()
	messages := gjson.Get(before, "[messages,input,contents].0").Raw
	start, end, _ := strings.Cut(before, messages)
	if messages == "" ||
		!strings.HasPrefix(after, start+strings.TrimSuffix(messages, "]")+",") || !strings.HasSuffix(after, "]"+end) {
		t.Errorf("the prefix changed:\n%s\n%s", before, after)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Fail(scripted.BadKey))
	u.Env["GITHUB_TOKEN"], u.Env["GH_TOKEN"] = "dummy-for-git", "dummy-for-git"
	u.says(1, "run fix-it", "there is no agent", "OPENAI_API_KEY", "--provider ollama", "temper demo")
	u.says(1, "run fix-it --agent builtin", "no provider is set up")
	u.says(1, "run fix-it --provider gemini", "gemini needs a key", "GEMINI_API_KEY")
	u.says(0, "run fix-it --provider gemini --dry-run", "gemini-4-hydrogen", "./test.sh")
	u.says(1, "run fix-it --provider copilot", "npm install -g @github/copilot")
	u.says(2, "run fix-it --provider ollama", "no default model", "temper provider models ollama")
	u.says(2, "run fix-it --provider nobody", "there is no provider nobody")
	u.with("openai")
	u.says(2, "run fix-it --allow WebFetch", "no tool for --allow WebFetch")
	u.says(1, "run fix-it --temperature 0.5", "takes no temperature", "Incorrect API key", "temper auth login openai")

	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	u.Env["OLLAMA_HOST"] = strings.TrimPrefix(gone.URL, "http://")
	u.says(1, "run fix-it --provider ollama --model any", "connection refused", "start the server")
}

func TestEscalation(t *testing.T) {
	t.Parallel()
	u := newUser(t, done(), done(), done(), fix(), done()).with("openai")
	r := u.Ends(task.Completed, "run", goal, "--model", "haiku,sonnet")
	var models []string
	for _, request := range u.model.Requests() {
		models = append(models, request.Model)
	}
	if !r.Verified || !slices.Equal(slices.Compact(models), []string{"gpt-6-luna", "gpt-6.2-sol"}) ||
		!u.last().Mentions(finding) || !u.last().Mentions(goal) {
		t.Error(models, r)
	}
}

func TestReview(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done(), scripted.Use("write", "path", "by-reviewer", "content", "x"),
		scripted.Say("UNMET: nothing says why"),
		scripted.Use("write", "path", "why", "content", "because"), done(), done()).with("anthropic")
	r := u.verifies(2, "run", goal, "--review")
	requests := u.model.Requests()
	if !slices.Equal(r.Files, []string{"answer", "why"}) ||
		requests[2].Tools != 2 || !requests[2].Mentions("+42") || !requests[4].Mentions("nothing says why") {
		t.Error(r)
	}
}

func TestABudgetStopsItAndResumeGoesOnWithTheConversation(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Use("read", "path", "test.sh"), fix(), done()).with("anthropic")
	if r := u.Ends(task.BudgetExceeded, "run", goal, "--budget", "0.005"); len(u.model.Requests()) != 2 {
		t.Fatal(r)
	}
	u.Ends(task.Completed, "resume", "last", "--budget", "1")
	extends(t, u.model.Requests()[1].Body, u.last().Body)
}

func TestFailuresThatPassCostNoIteration(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Fail(scripted.RateLimited, "Retry-After", "0.01"), fix(),
		scripted.Fail(scripted.Overloaded, "Retry-After-Ms", "10"), done()).with("gemini")
	if r := u.verifies(1, "run", goal); !strings.Contains(r.Stderr, "trying again in 10ms") {
		t.Error(r)
	}
}

func TestAClaimThatWasCutOffIsNoClaim(t *testing.T) {
	t.Parallel()
	cutOff := done()
	cutOff.End = scripted.CutOff
	u := newUser(t, fix(), cutOff, cutOff, done()).with("deepseek")
	if r := u.verifies(2, "run", goal); !u.last().Mentions("cut off") {
		t.Error(r)
	}
}

func TestTheModelSeesNoSecret(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	u := newUser(t, scripted.Use("read", "path", "settings"), scripted.Use("shell", "command", "env; cat settings"),
		fix(), done()).with("openai")
	u.Env["DB_PASSWORD"] = password
	u.Write(rig.Files{"settings": "login " + password + "\n"})
	r := u.verifies(1, "run", goal+" for "+password, "--yolo")
	if sent := u.last(); sent.Mentions(password) ||
		sent.Mentions("OPENAI_API_KEY") || !sent.Mentions("login [masked]") {
		t.Error(sent.Body, r)
	}
	u.Sh(`! grep -r ` + password + ` "$TEMPER_HOME"/agents "$TEMPER_HOME"/*/agents`)
}

func TestASpecIsDraftedAndCounted(t *testing.T) {
	t.Parallel()
	u := newUser(t,
		scripted.Say(
			`{"title":"The answer","objective":"Make it 42.","requirements":["It is 42"],"constraints":[],`+
				`"completion_criteria":"The test passes."}`)).with("anthropic")
	u.says(0, "spec fix-the-answer -o answer.md", "answer.md")
	if spec := u.Sh("cat answer.md"); !strings.Contains(spec, "It is 42") || !u.last().Mentions("test.sh") {
		t.Error(spec)
	}
	u.model.Play(scripted.Say("Here is your spec!"))
	u.says(1, "spec fix-the-answer -o other.md", "does not fit its schema")
	u.Sh("test ! -e other.md")
	u.says(0, "cost", "$0.009") // A reply that does not fit is asked for once more.
}
