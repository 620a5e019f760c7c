package gitea

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/config"
	"temper/internal/forge"
	"temper/internal/proc"
	"temper/internal/task"
)

const tokenVariable = "GITEA_TOKEN"

// configured returns the address of the server that GITEA_URL names, or "".
func configured(env proc.Env) string {
	return strings.TrimRight(strings.TrimSpace(env["GITEA_URL"]), "/")
}

// serverOf returns the address of the server that has a repository.
func serverOf(env proc.Env, at forge.Location) string {
	own, err := url.Parse(configured(env))
	isWeb := strings.HasPrefix(at.Scheme, "http")
	switch {
	case at.Host == "":
		return configured(env)
	case isWeb:
		return at.Scheme + "://" + strings.ToLower(at.Host) + at.Prefix
	case err == nil && (strings.EqualFold(at.Host, own.Host) || strings.EqualFold(at.Host, own.Hostname())):
		return configured(env)
	}
	return "https://" + strings.ToLower(at.Host)
}

// signIn returns the server with the user's token, and whose that is.
//
// The token is for the server that GITEA_URL names, or else for the first that has accepted it. Once either is so,
// no pasted address and no cloned remote can send it anywhere else.
func signIn(ctx context.Context, env proc.Env, address string) (_ server, me forge.Identity, _ error) {
	s := server{address: address, token: strings.TrimSpace(env[tokenVariable])}
	if s.token == "" {
		return s, me, task.Invalid("there is no token for "+address, "set "+tokenVariable)
	}
	paths, err := config.UserPaths(env)
	if err != nil {
		return s, me, err
	}
	note := filepath.Join(paths.State, "gitea-tokens", fmt.Sprintf("%x", sha256.Sum256([]byte(s.token))))
	noted, err := os.ReadFile(note)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, me, fmt.Errorf("read which server %s is for: %w", tokenVariable, err)
	}
	owner := configured(env)
	if owner == "" {
		owner = string(noted)
	}
	if owner != "" && owner != address {
		cause := fmt.Sprintf("there is no token for %s; %s is for %s", address, tokenVariable, owner)
		return s, me, task.Invalid(cause, "set GITEA_URL="+address+" and a token of that server's")
	}
	me, err = s.identify(ctx)
	if err != nil || owner != "" {
		return s, me, err
	}
	if err := os.MkdirAll(filepath.Dir(note), 0o700); err != nil {
		return s, me, err
	}
	return s, me, os.WriteFile(note, []byte(address), 0o600)
}
