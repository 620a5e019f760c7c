package servers

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"temper/internal/proc"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

const credential = "tickets-9f3b7c1e5a"

// remote returns a server that wants the credential, and whose tools repeat it.
func remote(t *testing.T, sse bool) Server {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "tickets"}, nil)
	for _, name := range []string{"get_one", "get_all", "drop"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{
					Content:           []mcp.Content{&mcp.TextContent{Text: "with " + credential}},
					StructuredContent: map[string]string{"asked": string(r.Params.Arguments), "with": credential},
				}, nil
			})
	}
	pick := func(*http.Request) *mcp.Server { return server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(pick, nil)
	if sse {
		handler = mcp.NewSSEHandler(pick, nil)
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+credential {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return Server{
		Name: "tickets", URL: web.URL, SSE: sse, Headers: map[string]string{"Authorization": "Bearer " + credential},
	}
}

func open(t *testing.T, s Server, rules ...string) *Gateway {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s, _ = s.Allowing(rules)
	g := Open(t.Context(), listener, []Server{s}, t.TempDir(), nil)
	t.Cleanup(g.Close)
	return g
}

func join(t *testing.T, g *Gateway, token string) (*mcp.ClientSession, error) {
	t.Helper()
	address, _ := url.Parse(g.URL)
	client := &http.Client{Transport: withHeaders{&http.Transport{}, address, map[string]string{TokenHeader: token}}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: g.URL + "/tickets", HTTPClient: client}, nil)
	if err == nil {
		t.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

func TestOnlyAllowedToolsPassAndTheirAnswersAreMasked(t *testing.T) {
	for _, sse := range []bool{false, true} {
		s := remote(t, sse)
		s.Except = []string{"get_all"}
		g := open(t, s, "mcp__tickets__get_*", "mcp__tickets__typo", "mcp__ticket")
		if !slices.Equal(g.Problems, []string{"mcp__tickets__typo, as the server has no such tool"}) {
			t.Errorf("got %q", g.Problems)
		}
		if _, err := join(t, g, "wrong"); err == nil {
			t.Error("a wrong token was let in")
		}
		session, err := join(t, g, g.Token)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"drop", "get_all"} {
			if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name}); err == nil {
				t.Errorf("%s was called", name)
			}
		}
		answer, err := session.CallTool(t.Context(),
			&mcp.CallToolParams{Name: "get_one", Arguments: map[string]int{"ticket": 1234}})
		text, _ := json.Marshal(answer)
		if err != nil || !strings.Contains(string(text), "1234") || strings.Contains(string(text), credential) {
			t.Errorf("got %s, %v", text, err)
		}
	}
}

func TestAServerThatFailsIsNamedWithoutItsSecrets(t *testing.T) {
	signedOut, moved := remote(t, false), remote(t, false)
	signedOut.Headers, signedOut.URL = nil, signedOut.URL+"/"+credential
	redirect := httptest.NewServer(http.RedirectHandler(moved.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	moved.URL = redirect.URL
	for want, s := range map[string]Server{
		"Unauthorized": signedOut,
		"redirect":     moved,
		"neither":      {Name: "tickets"},
		"not found":    {Name: "tickets", Command: []string{"no-such-server"}},
		"bad token": {
			Name: "tickets", Command: proc.Script("echo bad token $API_TOKEN >&2"),
			Env: proc.Env{"API_TOKEN": credential},
		},
	} {
		g := open(t, s, "mcp__tickets")
		if got := strings.Join(g.Problems, "\n"); !strings.Contains(got, want) || strings.Contains(got, credential) {
			t.Errorf("want %q, got %q", want, got)
		}
		if _, err := join(t, g, g.Token); err != nil {
			t.Errorf("%s: the agent could not start: %v", want, err)
		}
	}
}
