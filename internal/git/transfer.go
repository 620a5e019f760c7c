package git

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Transfer is Run for a fetch or a push. Those rely on objects that no ref may keep, so in a repository
// of Temper's own they wait while garbage is collected, which holds the lock Transfers.
func (r Repo) Transfer(ctx context.Context, args ...string) (string, error) {
	if r.IsOwn() {
		lock := flock.New(filepath.Join(r.GitDir, "temper-"+Transfers))
		if _, err := lock.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
			return "", err
		}
		defer lock.Close()
	}
	return r.Run(ctx, args...)
}

// Transfers names the lock that Transfer waits for.
const Transfers = "transfer"

// Push returns the arguments of a push that sends only what they name, whatever the user has set.
func Push(args ...string) []string {
	return append([]string{"push", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"},
		args...)
}

// Fetch returns the arguments of a fetch that brings and writes only what they name.
func Fetch(args ...string) []string {
	return append([]string{
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance",
	}, args...)
}

// RemoteAddress returns where a remote is, or "" if there is no such remote.
func (r Repo) RemoteAddress(ctx context.Context, name string) string {
	address, _ := r.Run(ctx, "config", "--get", "remote."+name+".url")
	// An insteadOf setting expands a short form. It may also swap a web address for a mirror's, which is not meant.
	if address != "" && !strings.HasPrefix(address, "http") {
		address, _ = r.Run(ctx, "remote", "get-url", "--", name)
	}
	return address
}
