package api

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"temper/internal/app/admin"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/library"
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

// healthInput has the request itself, as what is answered depends on whether it has the key.
type healthInput struct{ request *http.Request }

// Resolve is how huma shows an input its request.
func (in *healthInput) Resolve(ctx huma.Context) []error {
	in.request, _ = humago.Unwrap(ctx)
	return nil
}

func (r router) addHealth() {
	serve(r, endpoint{
		id: "health", route: "GET /health", summary: "See whether the server is up. This needs no key",
	}, r.health)
	r.api.OpenAPI().Paths[Prefix+"/health"].Get.Security = []map[string][]string{{}}
}

func (s *Service) health(ctx context.Context, in *healthInput) (h Health, err error) {
	h = Health{Status: "ok", AuthRequired: s.Gate.NeedsKey(), Timestamp: time.Now().UTC()}
	if _, refusal := s.Gate.Admit(in.request); refusal == nil {
		h.Setup, err = WithUser(ctx, s, s.setup)
	}
	return h, err
}

func (s *Service) setup(ctx context.Context, u *scope.User) (*Setup, error) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	setup := &Setup{
		Version: version.Current(), MetricsEnabled: true, Memory: memory.HeapAlloc,
		Uptime: time.Since(s.Started).Round(time.Millisecond).Seconds(),
	}
	var account admin.Account
	p, err := u.Project(ctx, scope.Source{})
	if err == nil {
		account, err = admin.FindAccount(p, "")
	}
	setup.Provider, setup.ProviderStatus = account.Name, account.Status
	if err != nil {
		setup.ProviderStatus = u.Mask(err.Error())
	}
	modules, err := catalog.Modules(u)
	for _, m := range modules {
		setup.Tools = append(setup.Tools, m.Name)
		if m.Origin != library.BuiltIn {
			setup.CustomTools++
		}
	}
	return setup, err
}
