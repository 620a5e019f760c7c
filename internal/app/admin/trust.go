package admin

import (
	"context"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
)

// Trusted is what Trust accepted.
type Trusted struct {
	File     string   `json:"file"`
	Settings []string `json:"trusted"`
	// Servers are the project's own MCP servers.
	Servers []string `json:"mcp_servers,omitempty"`
}

// Trust accepts the project's settings that loosen something, and its MCP servers, as they stand now.
// It also lets linters run its code.
func Trust(ctx context.Context, u *scope.User) (Trusted, error) {
	loaded, err := u.SettingsToTrust()
	if err != nil {
		return Trusted{}, err
	}
	servers, err := catalog.TrustServers(ctx, u)
	if err != nil {
		return Trusted{}, err
	}
	trusted := Trusted{File: loaded.File, Settings: append([]string{}, u.MaskAll(loaded.Loosening)...)}
	trusted.Servers = u.MaskAll(servers)
	return trusted, u.Trust(ctx, loaded.TrustDigest())
}

// Distrust forgets all that was trusted for the project.
func Distrust(ctx context.Context, u *scope.User) error {
	return u.Store.Distrust(ctx, u.Checkout.ID())
}
