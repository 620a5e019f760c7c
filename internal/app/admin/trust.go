package admin

import (
	"context"

	"temper/internal/app/scope"
)

// Trusted is what Trust accepted.
type Trusted struct {
	File     string   `json:"file"`
	Settings []string `json:"trusted"`
}

// Trust accepts the project's settings that loosen something, as they stand now, and lets linters run its code.
func Trust(ctx context.Context, u *scope.User) (Trusted, error) {
	loaded, err := u.SettingsToTrust()
	if err != nil {
		return Trusted{}, err
	}
	return Trusted{File: loaded.File, Settings: append([]string{}, u.MaskAll(loaded.Loosening)...)}, u.Trust(ctx,
		loaded.TrustDigest())
}

// Distrust forgets all that was trusted for the project.
func Distrust(ctx context.Context, u *scope.User) error {
	return u.Store.Distrust(ctx, u.Checkout.ID())
}
