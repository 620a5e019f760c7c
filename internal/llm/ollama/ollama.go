// Package ollama is Ollama's native API, which alone can set the size of a model's context.
// Left to itself, Ollama gives a model a small one, and drops what does not fit without a word.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/llm/prose"
	"temper/internal/task"
)

// Service describes Ollama.
func Service() llm.Service {
	return llm.Service{
		Name: "ollama", AddressVariable: "OLLAMA_HOST", Billing: llm.Free, TakesTemperature: llm.Always, Open: open,
		// Its other models that can think do so unasked, and have no levels.
		Efforts: func(model string) []task.Effort {
			if strings.Contains(model, "gpt-oss") {
				return []task.Effort{task.EffortLow, task.EffortMedium, task.EffortHigh}
			}
			return nil
		},
	}
}

type provider struct {
	endpoint endpoint

	mu     sync.Mutex
	models map[string]model
}

// A model is what the server says of one.
type model struct {
	// limit is the largest context that it can have, and size the largest that it has had, in tokens.
	limit, size int
	callsTools  bool
}

func open(access llm.Access) (llm.Provider, error) {
	access.Address = withScheme(strings.Trim(access.Address, ` "'`))
	address, err := access.BaseURL("http://127.0.0.1:11434")
	return &provider{endpoint: endpoint{address, access.HTTP(nil)}, models: map[string]model{}}, err
}

// withScheme completes OLLAMA_HOST as Ollama does, which takes a host, a port or both.
func withScheme(address string) string {
	if address == "" || strings.Contains(address, "://") {
		return address
	}
	hostPort, path, _ := strings.Cut(address, "/")
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		host, port = strings.Trim(hostPort, "[]"), "11434"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() { // This is where the server listens, which is no place to call.
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/" + path
}

func (p *provider) Models(ctx context.Context) ([]string, error) {
	tags, err := p.endpoint.fetch(ctx, "/api/tags", nil)
	return llm.Strings(tags.Get("models.#.name")), err
}

func (p *provider) describe(ctx context.Context, name string) (model, error) {
	p.mu.Lock()
	known, asked := p.models[name]
	p.mu.Unlock()
	if asked {
		return known, nil
	}
	body, _ := json.Marshal(map[string]string{"model": name}) // Strings always encode.
	shown, err := p.endpoint.fetch(ctx, "/api/show", body)
	info := shown.Get("model_info").Map()
	return model{
		limit: cmp.Or(int(info[info["general.architecture"].Str+".context_length"].Int()), assumedLimit),
		callsTools: slices.ContainsFunc(shown.Get("capabilities").Array(), func(c gjson.Result) bool {
			return c.Str == "tools"
		}),
	}, err
}

// Sizes of context, in tokens. Each change reloads the model, so the size only ever doubles.
const (
	leastContext = 8 << 10
	replyRoom    = 4 << 10
	assumedLimit = 128 << 10
	// bytesPerToken is on the low side for code. Where it is still too high, the server says so.
	bytesPerToken = 3
)

func (p *provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	m, err := p.describe(ctx, request.Model)
	if err != nil {
		return llm.Response{}, err
	}
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		m.size = max(m.size, p.models[request.Model].size)
		p.models[request.Model] = m
	}()
	send := func(ctx context.Context, request llm.Request) (llm.Response, error) {
		wanted := request.Size()/bytesPerToken + cmp.Or(request.MaxTokens, replyRoom)
		for m.size = max(m.size, leastContext); ; m.size *= 2 {
			if m.size < min(wanted, m.limit) {
				continue
			}
			response, err := p.chat(ctx, request, min(m.size, m.limit))
			if failure, known := errors.AsType[*llm.Error](err); !known ||
				failure.Kind != llm.TooLong || m.size >= m.limit {
				return response, err
			}
		}
	}
	if m.callsTools {
		return send(ctx, request)
	}
	return prose.Send(ctx, request, send)
}
