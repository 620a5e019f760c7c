//go:build !tools

package store

import "testing"

type withDatabases struct{ *testing.M }

// databases has, without the tools, SQLite alone.
func databases(*testing.T) map[string]string { return map[string]string{"SQLite": ""} }
