package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"temper/internal/egress"
	"temper/internal/lazy"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
)

// maxInFlight bounds the requests in flight, and so how far they can overshoot a budget.
const maxInFlight = 4

// asksModel matches the paths at which the services answer a prompt or count its tokens.
// Batches, files and the rest stay closed.
var asksModel = lazy.Regexp(`^(/[\w-]+)*/(messages(/count_tokens)?|responses(/compact)?|chat/completions|` +
	`images/(generations|edits)|` +
	`models/[\w.@-]+:(generateContent|streamGenerateContent|countTokens|rawPredict|streamRawPredict)|` +
	// Bedrock's name for a model may be an ARN.
	`model/\w[\w.:-]*(/\w[\w.:-]*)?/(invoke|invoke-with-response-stream|count-tokens))$`)

// OnVertex returns the Paths of the publishers' models on Vertex AI: in these projects, or with none named.
func OnVertex(projects ...string) *regexp.Regexp {
	var names []string
	for _, project := range projects {
		names = append(names, regexp.QuoteMeta(project))
	}
	return regexp.MustCompile(`^(/v1\w*)?(/projects/(` + strings.Join(names, "|") + `)/locations/[a-z\d-]+)?` +
		`/publishers/[\w-]+/models/[^/]+$`)
}

// keyHeaders returns those in which the services take a key.
func keyHeaders() []string {
	return []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}
}

// A Service is a model's API.
type Service struct {
	URL string
	// Key returns the credential. It is asked for each request, as a login may be renewed meanwhile.
	Key func(context.Context) (string, error)
	// Sign is for a cloud, in place of Key. It gets each request when that is ready to be sent, without the token.
	Sign func(*http.Request) error
	// Paths, if set, narrows those that are passed on. A cloud's credentials open more than its models.
	Paths *regexp.Regexp
	// Headers are the user's own, which go on each request.
	Headers http.Header
}

func (s Service) leadsToModel(path string) bool {
	return asksModel().MatchString(path) && (s.Paths == nil || s.Paths.MatchString(path))
}

// A Budget is what one turn may spend.
type Budget struct {
	// BudgetUSD is zero when nothing caps it.
	BudgetUSD float64
	Prices    price.Table
	// Model prices a response that names none.
	Model string
}

// A Gateway passes one turn's requests on to a Service. Callers give it a token, for which it puts in the key.
// It reads what each response cost, since anything in the sandbox may call it, and not only the agent.
type Gateway struct {
	URL, Token string

	service   Service
	upstream  *url.URL
	budget    Budget
	transport *http.Transport
	server    *http.Server
	inFlight  chan struct{}

	mu      sync.Mutex
	spent   task.Usage
	refused bool
	problem *task.Problem
}

// Start serves on the listener until Close.
func Start(l net.Listener, service Service, budget Budget, env proc.Env) (*Gateway, error) {
	upstream, err := url.Parse(service.URL)
	if err != nil || upstream.Host == "" {
		_ = l.Close()
		return nil, task.Invalid(fmt.Sprintf("%q is not the address of a model's service", service.URL), "")
	}
	g := &Gateway{
		URL: "http://" + l.Addr().String(), Token: "temper-" + rand.Text(),
		service: service, upstream: upstream, budget: budget, transport: egress.Transport(env),
		inFlight: make(chan struct{}, maxInFlight),
	}
	g.server = newServer(g)
	go func() { _ = g.server.Serve(l) }()
	return g, nil
}

// Close ends all requests. It returns what they cost, and whether any was refused for want of money.
func (g *Gateway) Close() (spent task.Usage, refused bool) {
	_ = g.server.Close()
	for range maxInFlight {
		g.inFlight <- struct{}{}
	}
	g.transport.CloseIdleConnections()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.spent, g.refused
}

// Problem returns why the latest request could not be passed on, if only the user can mend that. An agent would show
// it as a fault of the service, and try again.
func (g *Gateway) Problem() *task.Problem {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.problem
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case g.inFlight <- struct{}{}:
		defer func() { <-g.inFlight }()
	case <-r.Context().Done():
		return
	}
	// The key goes into no other header, as a service may repeat one in its answer.
	keyed := slices.DeleteFunc(keyHeaders(), func(name string) bool {
		return strings.TrimPrefix(r.Header.Get(name), "Bearer ") != g.Token
	})
	switch {
	case len(keyed) == 0:
		deny(w, http.StatusUnauthorized, "the request lacks the gateway's token")
	case r.Header.Get("Upgrade") != "":
		// What crosses a WebSocket could not be counted. This status has Codex use plain requests.
		deny(w, http.StatusUpgradeRequired, "the gateway takes plain requests only")
	case r.Method != http.MethodPost || !g.service.leadsToModel(r.URL.Path):
		deny(w, http.StatusNotFound, "the gateway leads only to the model")
	case !g.affords():
		deny(w, http.StatusPaymentRequired, "the task's budget is spent")
	default:
		g.forward(w, r, keyed)
	}
}

func (g *Gateway) affords() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused = g.budget.BudgetUSD > 0 && g.spent.USD >= g.budget.BudgetUSD
	return !g.refused
}

func (g *Gateway) forward(w http.ResponseWriter, r *http.Request, keyed []string) {
	var key string
	if g.service.Key != nil {
		var err error
		key, err = g.service.Key(r.Context())
		if err != nil {
			deny(w, http.StatusUnauthorized, err.Error())
			return
		}
	}
	meter := newMeter(g, r)
	defer meter.finish()
	(&httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(g.upstream)
			// Left to the transport, a compressed response is unpacked before it is read.
			p.Out.Header.Del("Accept-Encoding")
			for _, name := range keyed {
				p.Out.Header.Set(name, strings.Replace(r.Header.Get(name), g.Token, key, 1))
				if g.service.Key == nil {
					p.Out.Header.Del(name)
				}
			}
			maps.Copy(p.Out.Header, g.service.Headers)
		},
		ModifyResponse: meter.watch,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if problem := problemIn(err); problem != nil {
				deny(w, http.StatusBadRequest, problem.Cause) // No agent tries again after this status.
			} else {
				deny(w, http.StatusBadGateway, "could not connect to the model's service: "+err.Error())
			}
		},
		Transport: sender{g}, FlushInterval: -1, ErrorLog: quiet(),
	}).ServeHTTP(w, r)
}

// A sender signs a gateway's requests and sends them.
type sender struct{ *Gateway }

func (s sender) RoundTrip(r *http.Request) (response *http.Response, err error) {
	if s.service.Sign != nil {
		r = r.Clone(r.Context())
		r.Body = cmp.Or[io.ReadCloser](r.Body, http.NoBody)
		err = s.service.Sign(r)
	}
	if err == nil {
		response, err = s.transport.RoundTrip(r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Context().Err() == nil { // A sign-in fails too where its caller has left.
		s.problem = problemIn(err)
	}
	return response, err
}

func problemIn(err error) *task.Problem {
	problem, _ := errors.AsType[*task.Problem](err)
	return cmp.Or(problem, egress.TLSFailure(err))
}

// deny answers in a form that the clients of all services can show.
func deny(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"temper_gateway","code":%d,"message":%q}}`, status, message)
}
