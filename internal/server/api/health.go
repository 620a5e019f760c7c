package api

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"temper/internal/app"
	"temper/internal/devops/module"
	"temper/internal/version"
)

// Health says that the server is up, and to one who has the key how it is set up.
type Health struct {
	Status       string    `json:"status"`
	AuthRequired bool      `json:"authRequired"`
	Timestamp    time.Time `json:"timestamp"`
	*Setup
}

// Setup is what the server works with.
type Setup struct {
	Version        string   `json:"version"`
	Provider       string   `json:"provider"`
	ProviderStatus string   `json:"providerStatus" doc:"What the provider has or lacks. It is not contacted."`
	Tools          []string `json:"tools" doc:"The modules."`
	CustomTools    int      `json:"customToolCount"`
	MetricsEnabled bool     `json:"metricsEnabled"`
	Memory         uint64   `json:"memory" doc:"Bytes of heap in use."`
	Uptime         float64  `json:"uptime" doc:"Seconds."`
}

// A visitor is a request that need not have the key.
type visitor struct{ request *http.Request }

// Resolve is how huma shows an input its request.
func (v *visitor) Resolve(ctx huma.Context) []error {
	v.request, _ = humago.Unwrap(ctx)
	return nil
}

func (r router) health() {
	serve(r, endpoint{id: "health", route: "GET /health", summary: "See whether the server is up. This needs no key"}, func(ctx context.Context, in *visitor) (h Health, err error) {
		if h = (Health{Status: "ok", AuthRequired: r.Gate.NeedsKey(), Timestamp: time.Now().UTC()}); r.Gate.Admit(in.request) == nil {
			h.Setup, err = With(ctx, r.Service, r.setup)
		}
		return h, err
	})
	r.api.OpenAPI().Paths[Prefix+"/health"].Get.Security = []map[string][]string{{}}
}

func (s *Service) setup(a *app.App, ctx context.Context) (*Setup, error) { //nolint:revive // It has the form of a method of App's.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	setup := &Setup{Version: version.Current(), MetricsEnabled: true, Memory: memory.HeapAlloc, Uptime: time.Since(s.Started).Round(time.Millisecond).Seconds()}
	account, err := a.Account(ctx, "")
	if setup.Provider, setup.ProviderStatus = account.Name, account.Status; err != nil {
		setup.ProviderStatus = a.Mask(err.Error())
	}
	modules, err := a.Modules(ctx)
	for _, m := range modules {
		if setup.Tools = append(setup.Tools, m.Name); m.Origin != module.BuiltIn {
			setup.CustomTools++
		}
	}
	return setup, err
}
