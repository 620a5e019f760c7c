package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"temper/internal/version"
)

// Prefix starts the path of each endpoint. Each is also served without the version.
const Prefix = "/api/v1"

// MaxBody bounds a request's body.
const MaxBody = 8 << 20

// Handler serves all paths under /api/.
func (s *Service) Handler() http.Handler {
	// huma takes the format of its errors only from this package variable.
	huma.NewError = invalidRequest
	config := huma.DefaultConfig("Temper", version.Current())
	// Its page of documentation would load scripts from outside, and its hook would add a field to each reply.
	config.DocsPath, config.SchemasPath, config.OpenAPIPath, config.CreateHooks = "", "", Prefix+"/openapi", nil
	config.Components.Schemas = huma.NewMapRegistry(schemaPrefix, schemaName)
	if s.Gate.NeedsKey() {
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
			"bearer": {Type: "http", Scheme: "bearer"},
			"header": {Type: "apiKey", In: "header", Name: "X-API-Key"},
		}
		config.Security = []map[string][]string{{"bearer": {}}, {"header": {}}}
	}
	mux := http.NewServeMux()
	r := router{humago.New(mux, config), s}
	r.addHealth()
	r.addRuns()
	r.addEvents()
	r.addConfigs()
	r.addQuestions()
	r.addChats()
	r.addHistory()
	r.addMetrics()
	correctSchemas(config.OpenAPI)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, Prefix+"/") {
			w.Header().Set("X-API-Version", "1")
		} else {
			request = request.Clone(request.Context())
			request.URL.Path, request.URL.RawPath = Prefix+strings.TrimPrefix(request.URL.Path, "/api"), ""
		}
		if request.URL.Path != Prefix+"/health" {
			admitted, err := s.Admit(request, "through the API")
			if err != nil {
				Fail(w, err)
				return
			}
			request = admitted
		}
		if _, pattern := mux.Handler(request); pattern == "" {
			Fail(w, unrouted(mux, request))
			return
		}
		mux.ServeHTTP(w, request)
	})
}

// unrouted says whether it is the path or the method that no endpoint has.
func unrouted(mux *http.ServeMux, request *http.Request) *Failure {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: request.URL}); pattern != "" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return &Failure{
			Cause: "there is no such endpoint", Try: "GET " + Prefix + "/openapi.json lists them",
			status: http.StatusNotFound,
		}
	}
	return &Failure{
		Cause:  "this endpoint takes " + strings.Join(allowed, " or "),
		status: http.StatusMethodNotAllowed, header: http.Header{"Allow": {strings.Join(allowed, ", ")}},
	}
}

type router struct {
	api huma.API
	*Service
}

// An endpoint is a method and a path, as in "GET /runs".
type endpoint struct {
	id, route, summary string
	status             int
	// startsWork is true for one that calls a model, scans or starts a task. Those have a lower rate limit.
	startsWork bool
}

type (
	body[B any]   struct{ Body B }
	output[B any] struct{ Body B }
)

func (r router) operation(e endpoint) huma.Operation {
	method, route, _ := strings.Cut(e.route, " ")
	op := huma.Operation{
		OperationID: e.id, Method: method, Path: Prefix + route, Summary: e.summary,
		Tags: []string{strings.Split(route, "/")[1]}, DefaultStatus: e.status,
		MaxBodyBytes: MaxBody, BodyReadTimeout: -1,
	}
	if e.startsWork {
		op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			if err := r.Gate.AdmitWork(ctx.RemoteAddr()); err != nil {
				_, w := humago.Unwrap(ctx)
				Fail(w, err)
				return
			}
			next(ctx)
		}}
	}
	return op
}

// serve registers an endpoint whose reply is JSON.
func serve[I, O any](r router, e endpoint, do func(context.Context, *I) (O, error)) {
	huma.Register(r.api, r.operation(e), func(ctx context.Context, in *I) (*output[O], error) {
		reply, err := do(ctx, in)
		if err == nil {
			return &output[O]{reply}, nil
		}
		f := Explain(err)
		if f.status == http.StatusInternalServerError {
			r.Log.Error("a request failed", "endpoint", e.route, "error", f.Cause)
		}
		return nil, f
	})
}

// post registers an endpoint that takes only a body.
func post[B, O any](r router, e endpoint, do func(context.Context, B) (O, error)) {
	serve(r, e, func(ctx context.Context, in *body[B]) (O, error) { return do(ctx, in.Body) })
}

// get registers an endpoint that takes nothing.
func get[O any](r router, e endpoint, do func(context.Context) (O, error)) {
	serve(r, e, func(ctx context.Context, _ *struct{}) (O, error) { return do(ctx) })
}
