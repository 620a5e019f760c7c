package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops/module"
	"temper/internal/server/api"
	"temper/internal/task"
)

// fields are what a form has sent. err is set once one of them has been found wrong.
type fields struct {
	url.Values
	err error
}

// text returns the large field as it was typed: a browser sends each line break as two characters.
func (f *fields) text() string { return strings.ReplaceAll(f.Get("text"), "\r\n", "\n") }

// amount returns a number above zero, or zero for a field that is empty.
func (f *fields) amount(name string) float64 {
	text := strings.TrimPrefix(strings.TrimSpace(f.Get(name)), "$")
	amount, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || !config.IsAmount(amount) || amount > 1e6) {
		f.err = task.Invalid("the "+name+" must be a number above 0", "")
	}
	return amount
}

// A form has one large field, and starts one kind of work.
type form struct {
	Name, Tab, Intro, Label, Example, Button string
	// Pasted is true where the field takes a program's output.
	Pasted bool
	// send returns the address of the result.
	send func(context.Context, *fields) (string, error)
}

func (s site) forms() []form {
	return []form{{
		Name: "run", Tab: "Task", Label: "Goal", Button: "Start the task", send: s.sendRun,
		Example: "Fix the failing date tests",
		Intro: "An agent works in a copy of the project until your checks pass. " +
			"Your files stay as they are until you merge.",
	}, {
		Name: "generate", Tab: "Generate", Label: "What to write or change", Button: "Generate", send: s.sendGenerate,
		Example: "Add a Redis service to docker-compose",
		Intro: "A model writes a config file until the linters pass it. " +
			"Nothing is written until you approve the diff.",
	}, {
		Name: "plan", Tab: "Plan", Label: "Goal", Button: "Make a plan", send: s.sendPlan,
		Example: "Set up CI/CD for a Node.js app",
		Intro: "A model splits a goal into tasks, and writes the files of each. " +
			"Nothing is written until you approve the diff.",
	}, {
		Name: "debug", Tab: "Debug CI", Label: "The log of the job that failed", Button: "Diagnose", send: s.sendLog,
		Example: "npm ERR! ERESOLVE unable to resolve dependency tree", Pasted: true,
		Intro: "Temper cuts the log down to what matters and masks its secrets. A model then names the cause.",
	}, {
		Name: "diff", Tab: "Analyse a diff", Button: "Analyse", send: s.sendDiff,
		Label:   "A Terraform plan, a Kubernetes diff or a unified diff",
		Example: "# aws_db_instance.main must be replaced", Pasted: true,
		Intro: "Temper counts what would be created, replaced and deleted. " +
			"A model explains that, and can raise the risk but not lower it.",
	}}
}

func (s site) sendRun(ctx context.Context, f *fields) (string, error) {
	q := api.RunRequest{
		Goal: f.text(), Agent: f.Get("agent"), Model: strings.TrimSpace(f.Get("model")),
		BudgetUSD: f.amount("budget"), ReadOnly: f.Has("readonly"),
	}
	if f.err != nil {
		return "", f.err
	}
	if check := strings.TrimSpace(f.Get("check")); check != "" {
		q.Checks = []string{check}
	}
	r, err := s.Start(ctx, q)
	return "/tasks/" + r.TaskID, err
}

func (s site) sendGenerate(ctx context.Context, f *fields) (string, error) {
	g, err := s.Generate(ctx, api.GenerateRequest{Prompt: f.text(), Module: f.Get("module")})
	// If a task was created, its page explains the failure better than the error does.
	if g.Receipt.TaskID != "" {
		return "/tasks/" + g.Receipt.TaskID, nil
	}
	return "", err
}

func (s site) sendPlan(ctx context.Context, f *fields) (string, error) {
	p, err := s.Plan(ctx, api.PlanRequest{Goal: f.text()})
	return "/tasks/" + p.Receipt.TaskID, err
}

func (s site) sendLog(ctx context.Context, f *fields) (string, error) {
	d, err := s.DebugCI(ctx, advise.DebugRequest{Log: f.text()})
	return "/history/" + d.HistoryID, err
}

func (s site) sendDiff(ctx context.Context, f *fields) (string, error) {
	a, err := s.AnalyzeDiff(ctx, advise.AnalysisRequest{Diff: f.text()})
	return "/history/" + a.HistoryID, err
}

type formData struct {
	Form    form
	Forms   []form
	Typed   url.Values
	Agents  []catalog.CodingAgent
	Modules []module.Module
}

func (s site) formOf(r *http.Request) (form, error) {
	forms := s.forms()
	if at := slices.IndexFunc(forms, func(f form) bool { return f.Name == r.PathValue("form") }); at >= 0 {
		return forms[at], nil
	}
	return form{}, errNoPage()
}

func (s site) form(w http.ResponseWriter, r *http.Request) error { return s.showForm(w, r, nil) }

// showForm shows a form. After a failure it still has what was typed.
func (s site) showForm(w http.ResponseWriter, r *http.Request, failure error) error {
	f, err := s.formOf(r)
	if err != nil {
		return err
	}
	agents, agentsErr := s.Agents(r.Context())
	listModules := func(_ context.Context, u *scope.User) ([]module.Module, error) { return catalog.Modules(u) }
	modules, err := api.WithUser(r.Context(), s.Service, listModules)
	if failure == nil {
		failure = errors.Join(agentsErr, err)
	}
	data := formData{Form: f, Forms: s.forms(), Typed: r.PostForm, Agents: agents.Coding, Modules: modules}
	render(s, w, r, page[formData]{Template: "new", Title: f.Tab, Data: data}.withError(failure))
	return nil
}

func (s site) submit(w http.ResponseWriter, r *http.Request) error {
	f, err := s.formOf(r)
	if err != nil {
		return err
	}
	result, err := s.slowly(r, func(ctx context.Context) (string, error) {
		return f.send(ctx, &fields{Values: r.PostForm})
	})
	if err != nil {
		return s.showForm(w, r, err)
	}
	redirect(w, r, result)
	return nil
}
