package copilot

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
)

// A conn is JSON-RPC with the CLI, one call at a time.
type conn struct {
	in    io.Writer
	out   *bufio.Reader
	calls int64
	// events came while a call was waited for.
	events []gjson.Result
}

func (p provider) connect(ctx context.Context, use func(*conn) error) error {
	args := []string{
		"--headless", "--stdio", "--no-auto-update", "--disable-client-telemetry", "--disable-builtin-mcps",
		"--log-level", "none",
	}
	return p.Talk(ctx, args, func(in io.Writer, out *bufio.Reader) error { return use(&conn{in: in, out: out}) })
}

func call[Params any](c *conn, method string, params Params) (gjson.Result, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return gjson.Result{}, err
	}
	c.calls++
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.calls, method, encoded)
	_, err = fmt.Fprintf(c.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	for err == nil {
		var message gjson.Result
		message, err = c.receive()
		if message.Get("method").Exists() || message.Get("id").Int() != c.calls {
			continue
		}
		if failure := message.Get("error.message"); failure.Exists() {
			return message, llm.Failed(0, failure.Str)
		}
		return message.Get("result"), nil
	}
	return gjson.Result{}, err
}

// event returns the session's next event.
func (c *conn) event() (event gjson.Result, err error) {
	for len(c.events) == 0 {
		if _, err := c.receive(); err != nil {
			return event, err
		}
	}
	event, c.events = c.events[0], c.events[1:]
	return event, nil
}

func (c *conn) receive() (gjson.Result, error) {
	header, err := textproto.NewReader(c.out).ReadMIMEHeader()
	if err != nil {
		return gjson.Result{}, err
	}
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		return gjson.Result{}, err
	}
	body, err := io.ReadAll(io.LimitReader(c.out, length))
	message := gjson.ParseBytes(body)
	if event := message.Get("params.event"); event.Exists() {
		c.events = append(c.events, event)
	}
	return message, err
}
