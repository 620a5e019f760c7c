// Package web is the dashboard: pages that the server renders whole, and that small scripts keep up to date.
//
// Every page and form works without those scripts, but for comments on lines. Nothing is loaded from outside,
// and no text of a user's or a model's becomes markup.
package web

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"temper/internal/server/api"
	"temper/internal/task"
)

//go:embed assets pages
var files embed.FS

// A site is all pages.
type site struct {
	*api.Service
	templates map[string]*template.Template
	waits     *waits
}

// Handler serves the dashboard.
func Handler(service *api.Service) http.Handler {
	s := site{service, map[string]*template.Template{}, &waits{stops: map[string]context.CancelCauseFunc{}}}
	assets := assetFolder()
	shared := template.Must(template.New("").Funcs(functions(assets)).ParseFS(files, "pages/parts/*.html"))
	names, _ := fs.Glob(files, "pages/*.html") // The pattern is well formed.
	for _, name := range names {
		parsed := template.Must(template.Must(shared.Clone()).ParseFS(files, name))
		s.templates[strings.TrimSuffix(path.Base(name), ".html")] = parsed
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+assets+"/{name}", serveAsset)
	mux.HandleFunc("GET /signin", s.signIn)
	mux.HandleFunc("POST /signin", s.signIn)
	mux.HandleFunc("POST /signout", s.signOut)
	// A browser can be left on these, or be sent to them by a person who shortens an address.
	for from, to := range map[string]string{
		"/signout": "/", "/new": "/new/run", "/new/{$}": "/new/run", "/tasks": "/history", "/tasks/{$}": "/history",
		"/history/{$}": "/history", "/favicon.ico": assets + "/icon.svg",
	} {
		mux.Handle("GET "+from, http.RedirectHandler(to, http.StatusSeeOther))
	}
	for pattern, serve := range map[string]handler{
		"GET /{$}":                     s.now,
		"GET /pulse":                   s.pulse,
		"GET /tasks/{id}":              s.task,
		"GET /tasks/{id}/diff":         s.patch,
		"GET /tasks/{id}/log":          s.log,
		"GET /tasks/{id}/files/{file}": s.file,
		"GET /tasks/{id}/{decision}":   backToTask,
		"POST /tasks/{id}/{decision}":  s.decide,
		"GET /new/{form}":              s.form,
		"POST /new/{form}":             s.submit,
		"GET /overview":                s.overview,
		"GET /security":                s.security,
		"POST /security":               s.scanOrFix,
		"GET /audit":                   s.audit,
		"GET /audit/export":            s.exportAudit,
		"GET /agents":                  s.agents,
		"GET /cost":                    s.cost,
		"GET /history":                 s.history,
		"GET /history/{id}":            s.call,
		"POST /history":                s.clear,
		"/":                            func(http.ResponseWriter, *http.Request) error { return errNoPage() },
	} {
		mux.Handle(pattern, s.guarded(serve))
	}
	return mux
}

// A handler answers a request, unless it returns an error.
type handler func(http.ResponseWriter, *http.Request) error

func errNoPage() error {
	return &task.Problem{Kind: task.NothingRecorded, Cause: "there is no such page"}
}

// guarded shows the sign-in page to a browser without a session, and a page for the error that a handler returns.
func (s site) guarded(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r, err := s.Admit(r, "in the web dashboard")
		if err != nil && api.Explain(err).GetStatus() == http.StatusUnauthorized {
			p := signInPage(r)
			rememberReturn(w, r)
			p.status = http.StatusUnauthorized
			render(s, w, r, p)
			return
		}
		if err == nil {
			err = parseForm(r)
		}
		if err == nil {
			err = serve(w, r)
		}
		if err != nil {
			title := http.StatusText(api.Explain(err).GetStatus())
			render(s, w, r, page[struct{}]{Template: "failure", Title: title}.withError(err))
		}
	}
}

func parseForm(r *http.Request) error {
	if r.ParseForm() == nil {
		return nil
	}
	cause := fmt.Sprintf("the form cannot be read, or is larger than %d MB", api.MaxBody>>20)
	return task.Invalid(cause, "for a large log or plan, temper debug ci or temper analyze diff")
}

// A page is a template with all that it shows.
type page[D any] struct {
	Template, Title string
	// Section is the entry of the menu that the page belongs to, where that is not named as its Template is.
	Section string
	// Source, if set, is where the page is fetched again to keep it up to date. Pulse is the stream that says when.
	Source, Pulse string
	// Bare leaves the menu out.
	Bare    bool
	Failure *api.Failure
	Data    D

	Project, Theme, Person string
	SignedIn               bool
	status                 int
}

// withError returns the page with an error above it, if there is one.
func (p page[D]) withError(err error) page[D] {
	if err != nil {
		p.Failure = api.Explain(err)
		p.status = p.Failure.GetStatus()
	}
	return p
}

// render answers a request with a page.
func render[D any](s site, w http.ResponseWriter, r *http.Request, p page[D]) {
	p.Project, p.Section, p.SignedIn = filepath.Base(s.User.Dir), cmp.Or(p.Section, p.Template), s.Gate.NeedsKey()
	if theme, err := r.Cookie("temper_theme"); err == nil {
		p.Theme = theme.Value
	}
	p.Person = api.ActorOf(r.Context()).Name
	if p.Failure != nil {
		maps.Copy(w.Header(), p.Failure.GetHeaders())
	}
	execute(s, w, cmp.Or(p.status, http.StatusOK), p.Template, "layout", p)
}

// execute answers a request with one of the templates that a page has.
func execute[D any](s site, w http.ResponseWriter, status int, page, part string, data D) {
	var text bytes.Buffer
	if err := s.templates[page].ExecuteTemplate(&text, part, data); err != nil {
		s.Log.Error("a page could not be made", "page", page, "error", err)
		http.Error(w, "This page could not be made. The server's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprint(w, visible(text.String()))
}

// redirect leads on from a form whose work is done. A cookie tells the next page to forget that form's draft.
func redirect(w http.ResponseWriter, r *http.Request, to string) {
	if r.Method == http.MethodPost {
		http.SetCookie(w, &http.Cookie{
			Name: "temper_sent", Value: url.QueryEscape(r.URL.Path), Path: "/", SameSite: http.SameSiteLaxMode,
		})
	}
	http.Redirect(w, r, to, http.StatusSeeOther)
}
