package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"temper/internal/egress"
	"temper/internal/proc"
	"temper/internal/secret"
)

// startTimeout bounds the wait for a server's list of tools.
const startTimeout = time.Minute

// maxMessage bounds one line from a server.
const maxMessage = 64 << 20

// protocol is the last version that opens with a handshake. Some older servers exit at any other first request.
const protocol = "2025-11-25"

// A connection is the host's own to one server.
type connection struct {
	Server
	masker  *secret.Masker
	session *mcp.ClientSession
	tools   []*mcp.Tool
	// stop ends the server's processes or requests, and returns its last words.
	stop func() string
}

// connect starts or reaches a server, and lists its tools. The connection must be closed even if that fails.
func connect(ctx context.Context, s Server, dir string, env proc.Env) (*connection, error) {
	living, cancel := context.WithCancel(ctx)
	c := &connection{Server: s, masker: s.masker(), stop: func() string { cancel(); return "" }}
	transport, err := c.transport(living, dir, env)
	if err != nil {
		return c, err
	}
	// An event stream lasts only as long as the context that opened it, so that has no deadline.
	timer := time.AfterFunc(startTimeout, cancel)
	err = c.listTools(living, transport)
	if !timer.Stop() {
		err = errors.New("it did not answer within a minute")
	}
	if err != nil {
		return c, errors.New(strings.TrimSpace(c.explain(err) + "\n" + c.masker.Mask(c.stop())))
	}
	return c, nil
}

func (c *connection) listTools(ctx context.Context, transport mcp.Transport) (err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "temper", Version: "1"},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	c.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		return err
	}
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		c.tools = append(c.tools, tool)
	}
	return nil
}

func (c *connection) close() {
	// A server gets a moment to end its session in good order.
	timer := time.AfterFunc(2*time.Second, func() { c.stop() })
	defer timer.Stop()
	if c.session != nil {
		_ = c.session.Close()
	}
	c.stop()
}

func (c *connection) transport(ctx context.Context, dir string, env proc.Env) (mcp.Transport, error) {
	if len(c.Command) > 0 {
		return c.start(ctx, absolute(dir, c.Dir))
	}
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" {
		return nil, errors.New("it has neither a command nor a valid address")
	}
	base := egress.Transport(env)
	context.AfterFunc(ctx, base.CloseIdleConnections)
	client := &http.Client{Transport: withHeaders{base, address, c.Headers}}
	if c.SSE {
		return &mcp.SSEClientTransport{Endpoint: c.URL, HTTPClient: client}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: c.URL, HTTPClient: client, DisableStandaloneSSE: true}, nil
}

// start runs the server under a supervisor, so that all its processes end with the turn, or with Temper.
func (c *connection) start(ctx context.Context, dir string) (mcp.Transport, error) {
	input, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, output := io.Pipe()
	stderr, cancel := &proc.Tail{Max: 500}, c.stop
	var running sync.WaitGroup
	running.Go(func() {
		var shell proc.Shell
		defer shell.Close()
		defer output.Close()
		defer input.Close()
		// The shell looks for the program on the server's own PATH.
		_, err := shell.Exec(ctx, proc.Command{
			Argv: append(append(proc.Script(`exec "$@"`), "sh"), c.Command...), Dir: dir, Env: c.Env.List(),
			Input: input, Stdout: onlyMessages(output), Stderr: stderr,
		})
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(stderr, err)
		}
	})
	c.stop = sync.OnceValue(func() string {
		cancel()
		_, _ = requests.Close(), replies.Close()
		running.Wait()
		return stderr.String()
	})
	return &mcp.IOTransport{Reader: replies, Writer: requests}, nil
}

// onlyMessages drops a server's other lines, such as a banner, as the agents themselves do.
func onlyMessages(to io.Writer) io.Writer {
	return &proc.Lines{Max: maxMessage, Each: func(line []byte) {
		if _, err := jsonrpc.DecodeMessage(line); err == nil {
			_, _ = fmt.Fprintf(to, "%s\n", line) // It fails only once the connection is closed.
		}
	}}
}

// withHeaders adds a server's headers to the requests for its own host, so a redirect takes them nowhere else.
type withHeaders struct {
	next    http.RoundTripper
	own     *url.URL
	headers map[string]string
}

func (t withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != t.own.Scheme || r.URL.Host != t.own.Host {
		return nil, errors.New("it leads on to another host, " + r.URL.Host)
	}
	r = r.Clone(r.Context())
	for name, value := range t.headers {
		r.Header.Set(name, value)
	}
	return t.next.RoundTrip(r)
}

// masker knows the secrets in the server's definition.
func (s Server) masker() *secret.Masker {
	sets := []map[string]string{s.Env}
	add := func(name, value string) {
		sets = append(sets, map[string]string{strings.ToUpper(strings.ReplaceAll(name, "-", "_")): value})
	}
	for name, value := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			name, value = "", value[strings.LastIndexByte(value, ' ')+1:]
		}
		add(name, value)
	}
	// A flag's value is the next word, or follows an equals sign.
	flag := "ARGUMENT"
	for _, word := range s.Command {
		add(flag, word)
		flag = "ARGUMENT"
		if name, value, joined := strings.Cut(word, "="); joined {
			add(name, value)
		} else if strings.HasPrefix(word, "-") {
			flag = word
		}
	}
	if address, err := url.Parse(s.URL); err == nil {
		add("URL", s.URL)
		for name := range address.Query() {
			add(name, address.Query().Get(name))
		}
	}
	return secret.New(sets...)
}

// explain words an error without the server's address, whose path may be its secret.
func (c *connection) explain(err error) string {
	text := err.Error()
	if address, _ := url.Parse(c.URL); address != nil && len(address.RequestURI()) > 1 {
		text = strings.ReplaceAll(text, address.RequestURI(), "/…")
	}
	return c.masker.Mask(text)
}
