// Package web is the dashboard: pages that the server renders whole, and that a small script keeps up to date.
//
// Every page and form works without that script. Nothing is loaded from outside, and no text of a user's or
// a model's becomes markup.
package web

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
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
}

// Handler serves the dashboard.
func Handler(service *api.Service) http.Handler {
	s := site{service, map[string]*template.Template{}}
	shared := template.Must(template.New("").Funcs(functions()).ParseFS(files, "pages/parts/*.html"))
	names, _ := fs.Glob(files, "pages/*.html") // The pattern is well formed.
	for _, name := range names {
		parsed := template.Must(template.Must(shared.Clone()).ParseFS(files, name))
		s.templates[strings.TrimSuffix(path.Base(name), ".html")] = parsed
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, r.URL.Path)
	})
	mux.HandleFunc("GET /signin", s.signIn)
	mux.HandleFunc("POST /signin", s.signIn)
	mux.HandleFunc("POST /signout", s.signOut)
	for pattern, serve := range map[string]handler{
		"GET /{$}":                    s.now,
		"GET /pulse":                  s.pulse,
		"GET /tasks/{id}":             s.task,
		"GET /tasks/{id}/diff":        s.patch,
		"GET /tasks/{id}/log":         s.log,
		"POST /tasks/{id}/{decision}": s.decide,
		"GET /new/{form}":             s.form,
		"POST /new/{form}":            s.submit,
		"GET /overview":               s.overview,
		"GET /security":               s.security,
		"POST /security":              s.scan,
		"GET /audit":                  s.audit,
		"GET /agents":                 s.agents,
		"GET /cost":                   s.cost,
		"GET /history":                s.history,
		"GET /history/{id}":           s.call,
		"POST /history":               s.clear,
		"/":                           func(http.ResponseWriter, *http.Request) error { return errNoPage() },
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
		err := s.Gate.Admit(r)
		if err != nil && api.Explain(err).GetStatus() == http.StatusUnauthorized {
			p := signInPage(r)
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

	Project, Theme string
	SignedIn       bool
	status         int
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
	var text bytes.Buffer
	if err := s.templates[p.Template].ExecuteTemplate(&text, "layout", p); err != nil {
		s.Log.Error("a page could not be made", "page", p.Template, "error", err)
		http.Error(w, "This page could not be made. The server's log says why.", http.StatusInternalServerError)
		return
	}
	if p.Failure != nil {
		maps.Copy(w.Header(), p.Failure.GetHeaders())
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	fmt.Fprint(w, visible(text.String()))
}

// redirect leads on from a form whose work is done.
func redirect(w http.ResponseWriter, r *http.Request, to string) {
	http.Redirect(w, r, to, http.StatusSeeOther)
}
