// Package forge stands in for GitHub on loopback: REST under /api/v3, GraphQL at /api/graphql, real git at
// /OWNER/REPO.git, and signed webhooks. It shares no code with Temper's client, so that it checks that independently.
//
//	hub := forge.New(forge.Options{})
//	defer hub.Close()
//	shop := hub.NewRepo("acme/shop", forge.Files{"README.md": "hello\n"}, forge.RepoOptions{Private: true})
//	// Start the bot with hub.API, forge.AppID and hub.PrivateKey(). Then:
//	hub.SetHook("http://127.0.0.1:4567/webhook", "secret")
//	hub.Install(shop)
//	dev := shop.Grant("dev", "write")
//	dev.Label(dev.OpenIssue("Say goodbye", "In the README."), "temper:solve")
//	// Wait for shop.Pulls(), look at shop.Files("temper/1"), and see that hub.Faults() is empty.
//
// What a test does through a [Person] is not checked against that person's role, and returns once its deliveries
// have been tried. Such calls panic when they cannot be carried out. All that is returned to look at is a copy.
package forge

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options are the settings of a Server. The zero value works.
type Options struct {
	// OpenAPI is the path of generated/api.github.com.json in @octokit/openapi.
	// With it, each REST request or reply that differs from the description is a fault.
	OpenAPI       string
	PageSize      int           // The most that a page holds, whatever is asked. By default 100.
	TokenLifetime time.Duration // Of installation tokens. By default an hour.
	Permissions   Permissions   // The App's. By default all that a bot needs, but for workflows.
	Events        []string      // Those that the App subscribes to. By default all that are sent.
}

// A Server is one GitHub with one App.
type Server struct {
	URL string // Of the web site, with no slash at the end.
	API string // Of the REST API, likewise.

	dir         string
	web         *http.Server
	description *description
	busy        sync.WaitGroup

	mu            sync.Mutex
	changed       *sync.Cond // Of outbox and closed.
	closed        bool
	options       Options
	slug          string
	lastID        int64
	accounts      map[string]int64
	repos         map[string]*Repo
	installations []*installation
	tokens        []*Token
	registrations []*Registration
	hook          hook
	deliveries    []Delivery
	outbox        []Delivery
	refusals      []*refusals
	waits         map[string]wait
	creations     []time.Time
	maxCreations  int
	uploads       map[string]*upload // By the path of each address.
	reactions     map[int64][]string // By the id of what they are on.
	intercept     func(Moment) bool
	requests      []Request
	faults        []string
}

// New starts a Server.
func New(options Options) *Server {
	if options.Permissions == nil {
		options.Permissions = Permissions{
			"metadata": "read", "contents": "write", "issues": "write", "pull_requests": "write",
			"checks": "write", "statuses": "read", "actions": "write", "actions_variables": "read",
		}
	}
	if options.Events == nil {
		options.Events = []string{
			"issues", "issue_comment", "pull_request", "pull_request_review", "push", "check_run", "status",
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &Server{
		URL: "http://" + listener.Addr().String(), dir: must(os.MkdirTemp("", "forge-")), options: options,
		slug: AppSlug, lastID: 1 << 32, // GitHub's ids have outgrown 32 bits.
		accounts: map[string]int64{}, repos: map[string]*Repo{}, waits: map[string]wait{},
		uploads: map[string]*upload{}, reactions: map[int64][]string{},
	}
	s.API, s.changed, s.web = s.URL+restPrefix, sync.NewCond(&s.mu), &http.Server{Handler: http.HandlerFunc(s.serve)}
	if options.OpenAPI != "" {
		s.description = describe(options.OpenAPI)
	}
	s.setUpGit()
	s.busy.Go(func() { _ = s.web.Serve(listener) })
	s.busy.Go(s.sendDeliveries)
	return s
}

// Close stops the server and removes its repositories.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	s.changed.Broadcast()
	s.mu.Unlock()
	_ = s.web.Close()
	s.busy.Wait()
	_ = os.RemoveAll(s.dir)
}

// Faults returns what broke the contract: a mismatch with the description, a request for something
// that is not served, or one that came back too early. An ordinary refusal, such as a 404, is only in Requests.
func (s *Server) Faults() []string {
	defer s.lock()()
	return slices.Clone(s.faults)
}

// A Request is one that was answered, or whose answer was dropped.
type Request struct {
	Method, Path string // As in Moment.
	Query, Body  string // Git's bodies are left out.
	Token        string
	Status       int
}

// Requests returns the log, oldest first.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// A Moment is the start or the end of a request.
type Moment struct {
	Method string
	// Path lacks /api/v3: "/repos/acme/shop/pulls", "/api/graphql", or for a push "/acme/shop.git/git-receive-pack".
	Path  string
	Body  string
	User  string // The name that git signs in with.
	After bool   // The request has taken effect, and its reply has not gone out.
}

// Intercept has f called before and after each request, which waits for it. It may use the Server. If it returns
// true the connection is cut, so a request that is dropped beforehand has no effect. Nil ends the calls.
func (s *Server) Intercept(f func(Moment) (drop bool)) {
	defer s.lock()()
	s.intercept = f
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	intercept, closed := s.intercept, s.closed
	if !closed {
		s.busy.Add(1)
		defer s.busy.Done()
	}
	s.mu.Unlock()
	body, err := io.ReadAll(r.Body)
	moment := Moment{Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, restPrefix), Body: string(body)}
	moment.User, _, _ = r.BasicAuth()
	if closed || err != nil || intercept != nil && intercept(moment) {
		panic(http.ErrAbortHandler)
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil

	c := &call{Server: s, request: r, body: body, out: &recorder{header: http.Header{}, status: http.StatusOK}}
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/api/"):
		c.serveAPI()
	case lfsPath().MatchString(path):
		c.serveLFS()
		body = nil
	case gitPath().MatchString(path):
		c.serveGit()
		body = nil
	default:
		c.serveSite()
	}
	s.mu.Lock()
	s.requests = append(s.requests,
		Request{r.Method, moment.Path, r.URL.RawQuery, string(body), credential(r), c.out.status})
	s.mu.Unlock()

	moment.After = true
	if intercept != nil && intercept(moment) {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), c.out.header)
	w.WriteHeader(c.out.status)
	_, _ = w.Write(c.out.Bytes())
}

// serveSite answers what is neither the API nor git.
func (c *call) serveSite() {
	defer c.lock()()
	path := c.request.URL.Path
	if match := registerPath().FindStringSubmatch(path); match != nil && c.request.Method == http.MethodPost {
		c.register(match[1])
	} else if key, ok := strings.CutPrefix(path, logsPrefix); ok {
		c.downloadLog(key)
	} else if file := c.uploads[path]; file != nil {
		c.downloadUpload(file)
	} else {
		c.send(c.unserved())
	}
}

// A recorder holds a reply back until it has been checked and intercepted.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

// lock takes the lock on all state, and returns what releases it. Unexported methods expect it to be held.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) fault(format string, args ...any) {
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("forge: %w", err))
	}
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// each never returns nil, which JSON would show as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func copies[T any](items []*T) []T {
	return each(items, func(item *T) T { return *item })
}
