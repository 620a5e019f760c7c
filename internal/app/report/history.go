package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/task"
)

// Entries returns the newest entries of the audit chain, oldest first: this project's, or with all every one.
// A limit of 0 is none.
func Entries(ctx context.Context, u *scope.User, all bool, limit int) ([]audit.Entry, error) {
	here, _ := json.Marshal(u.Checkout.Root) // Any text can be written.
	here = append([]byte(`"project":`), here...)
	var lines []string
	err := u.Store.NewestAuditLines(ctx)(func(_ int64, line []byte) error {
		if all || bytes.Contains(line, here) || bytes.Contains(line, []byte(`"action":"repair"`)) {
			lines = append(lines, string(line))
			if len(lines) == limit {
				return io.EOF
			}
		}
		return nil
	})
	slices.Reverse(lines)
	if errors.Is(err, io.EOF) && len(lines) == limit {
		err = nil
	}
	entries := make([]audit.Entry, len(lines))
	for i, line := range lines {
		if json.Unmarshal([]byte(line), &entries[i]) != nil {
			entries[i] = audit.Entry{Detail: "an entry that cannot be read"}
		}
	}
	return entries, err
}

// ExportAudit writes the whole chain, one entry a line, and then a signed head.
func ExportAudit(ctx context.Context, u *scope.User, to io.Writer) (audit.Finding, error) {
	return u.Store.Chain().Export(u.Store.AuditLines(ctx), to)
}

// An Integrity is the state of the audit chain, or of an export.
type Integrity struct {
	audit.Finding
	// PublicKey is the one that exports are checked with.
	PublicKey string `json:"publicKey"`
}

// VerifyAudit checks the chain, or an export of it in a file: with the given public key, or else this machine's.
func VerifyAudit(ctx context.Context, u *scope.User, file, publicKey string) (i Integrity, err error) {
	if file == "" && publicKey != "" {
		return i, task.Invalid("--key is for checking an exported file", "temper history verify FILE --key KEY")
	}
	i.PublicKey = publicKey
	if publicKey == "" {
		i.PublicKey, err = u.Store.Chain().PublicKey()
		if err != nil {
			return i, err
		}
	}
	if file == "" {
		i.Finding, err = u.Store.Chain().Verify(u.Store.AuditLines(ctx))
		if err == nil && i.Valid && i.Entries == 0 {
			err = &task.Problem{
				Kind: task.NothingRecorded, Cause: "there is no audit chain in " +
					u.Paths.State + ": nothing has been recorded yet, or all of it was deleted",
			}
		}
		return i, err
	}
	export, err := os.Open(file)
	if err != nil {
		return i, task.Invalid(err.Error(), "")
	}
	defer export.Close()
	i.Finding, err = audit.VerifyExport(export, i.PublicKey)
	return i, err
}

// RepairAudit puts the chain's faults on record, so that new ones stand out. It changes no entry.
func RepairAudit(ctx context.Context, u *scope.User) (Integrity, error) {
	i, err := VerifyAudit(ctx, u, "", "")
	if err != nil || i.Valid {
		return i, err
	}
	var faults []string
	for _, fault := range i.Faults {
		faults = append(faults, fault.String())
	}
	evidence, err := audit.DigestBefore(u.Store.AuditLines(ctx), math.MaxInt64)
	if err == nil {
		err = u.Store.Record(ctx, audit.Entry{Action: "repair", Detail: task.Some(faults, 50), Digest: evidence})
	}
	if err != nil {
		return i, err
	}
	return VerifyAudit(ctx, u, "", "")
}
