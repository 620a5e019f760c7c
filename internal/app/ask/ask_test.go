package ask_test

import (
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/ask"
	"temper/internal/llm"
)

func TestMain(m *testing.M) { at.Main(m) }

func question(text string) llm.Request { return llm.Request{Messages: []llm.Message{{Text: text}}} }

func TestSecretsAreMaskedBothWays(t *testing.T) {
	const secret = "very-private-5521"
	w := at.New(t)
	w.Env["DEPLOY_TOKEN"] = secret
	w.Model.Say("you said " + secret)
	request, shown := question("my token is "+secret), ""
	request.OnText = func(text string) { shown += text }
	at.Must(ask.Text(t.Context(), w.Project(), request))
	at.Holds(t, w.Model.Prompts()[0], "my token is", "!"+secret)
	at.Holds(t, shown, "you said", "!"+secret)
}

func TestACallCountsAgainstTheMonthsBudget(t *testing.T) {
	w := at.New(t)
	w.Configure("monthly_budget = 0.5\n")
	w.Model.Say("one", "two")
	p := w.Project()
	at.Same(t, "one", at.Must(ask.Text(t.Context(), p, question("first"))))
	at.Same(t, 1, at.Must(p.Store.BilledThisMonth(t.Context())))
	_, err := ask.Text(t.Context(), p, question("second"))
	at.Refused(t, err, "budget")
	at.Same(t, 1, len(w.Model.Prompts()))
}

func TestAnAnswerOfTheWrongFormIsAskedForOnceMore(t *testing.T) {
	type answer struct{ Summary string }
	w := at.New(t)
	q := ask.Question{Brief: "diagnose", Material: "a log", Schema: llm.Object("summary", llm.Text)}
	w.Model.Say("no JSON", `{"summary": "fine"}`, "no JSON", "none again", `{"summary": "too late"}`)
	at.Same(t, answer{"fine"}, at.Must(ask.Answer[answer](t.Context(), w.Project(), q)))
	if got, err := ask.Answer[answer](t.Context(), w.Project(), q); err == nil {
		t.Errorf("two bad replies gave %+v", got)
	}
	at.Same(t, 4, len(w.Model.Prompts()))
}
