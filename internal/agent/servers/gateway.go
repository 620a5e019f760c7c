package servers

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"temper/internal/lazy"
	"temper/internal/proc"
)

// TokenHeader must hold a gateway's token in each request.
const TokenHeader = "X-Temper-Token"

// A Gateway offers the allowed tools of some servers for one turn, each server's at URL/ID.
type Gateway struct {
	URL, Token string
	// Problems name the servers and tools that could not be had, and why.
	Problems []string

	server      *http.Server
	connections []*connection
}

// Open starts or reaches the servers, and serves on the listener until Close. Commands start in dir, and env names the
// user's proxies. A server that fails is offered without tools.
func Open(ctx context.Context, l net.Listener, all []Server, dir string, env proc.Env) *Gateway {
	g := &Gateway{
		URL: "http://" + l.Addr().String(), Token: "temper-" + rand.Text(),
		connections: make([]*connection, len(all)),
	}
	failures := make([]error, len(all))
	var connecting sync.WaitGroup
	for i, s := range all {
		connecting.Go(func() { g.connections[i], failures[i] = connect(ctx, s, dir, env) })
	}
	connecting.Wait()

	routes := http.NewServeMux()
	for i, c := range g.connections {
		if failures[i] != nil {
			c.tools, c.allowed = nil, nil
			g.Problems = append(g.Problems, fmt.Sprintf("the MCP server %s, which failed: %v", c.Name, failures[i]))
		}
		standIn := g.standIn(c)
		routes.Handle("/"+c.ID(), mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return standIn },
			&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}))
	}
	g.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: g.guarded(routes)}
	go func() { _ = g.server.Serve(l) }()
	return g
}

// Close ends all requests, and returns when the servers that it started are gone.
func (g *Gateway) Close() {
	_ = g.server.Close()
	var closing sync.WaitGroup
	for _, c := range g.connections {
		closing.Go(c.close)
	}
	closing.Wait()
}

func (g *Gateway) guarded(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(TokenHeader)), []byte(g.Token)) != 1 {
			http.Error(w, "the request lacks the gateway's token", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// standIn returns a server that has nothing but the connection's allowed tools.
func (g *Gateway) standIn(c *connection) *mcp.Server {
	options := &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	if c.tools != nil {
		options.Instructions = c.masker.Mask(c.session.InitializeResult().Instructions)
	}
	standIn := mcp.NewServer(&mcp.Implementation{Name: c.Name, Version: "1"}, options)
	for _, tool := range c.tools {
		if c.offers(tool.Name) {
			g.offer(standIn, c, tool)
		}
	}
	for _, pattern := range c.allowed {
		if !slices.ContainsFunc(c.tools, func(tool *mcp.Tool) bool { return matches(pattern, tool.Name) }) {
			g.Problems = append(g.Problems, fmt.Sprintf("%s__%s, as the server has no such tool", c.Rule(), pattern))
		}
	}
	return standIn
}

func (g *Gateway) offer(standIn *mcp.Server, c *connection, tool *mcp.Tool) {
	// The library panics at a tool whose schema it does not accept.
	defer func() {
		if fault := recover(); fault != nil {
			g.Problems = append(g.Problems, fmt.Sprintf("%s__%s, which is not valid: %v", c.Rule(), tool.Name, fault))
		}
	}()
	tool.Description = c.masker.Mask(tool.Description)
	standIn.AddTool(tool, c.call)
}

// call passes one call on. A server may repeat its credentials, most often in an error, so its answer is masked.
func (c *connection) call(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	params := &mcp.CallToolParams{Name: r.Params.Name}
	if len(r.Params.Arguments) > 0 {
		params.Arguments = r.Params.Arguments
	}
	answer, err := c.session.CallTool(ctx, params)
	if err != nil {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: c.explain(err)}}}, nil
	}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			content.Text = c.masker.Mask(content.Text)
		case *mcp.ResourceLink:
			content.URI = c.masker.Mask(content.URI)
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				content.Resource.Text = c.masker.Mask(content.Resource.Text)
			}
		}
	}
	result := &mcp.CallToolResult{Content: answer.Content, IsError: answer.IsError}
	if answer.StructuredContent != nil {
		structured, _ := json.Marshal(answer.StructuredContent) // It came as JSON.
		result.StructuredContent = json.RawMessage(jsonString().ReplaceAllFunc(structured, c.maskJSONString))
	}
	return result, nil
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

func (c *connection) maskJSONString(quoted []byte) []byte {
	var text string
	_ = json.Unmarshal(quoted, &text)
	masked, _ := json.Marshal(c.masker.Mask(text))
	return masked
}
