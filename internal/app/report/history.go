package report

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/task"
)

// Entries returns the newest entries of the audit chain, oldest first: this project's, or with all every one.
// A limit of 0 is none.
func Entries(ctx context.Context, u *scope.User, all bool, limit int) ([]audit.Entry, error) {
	entries, err := FindEntries(ctx, u, AuditQuery{AllProjects: all, Limit: limit})
	slices.Reverse(entries)
	return entries, err
}

// An AuditQuery selects entries of the audit chain. What is left empty selects any.
type AuditQuery struct {
	AllProjects bool
	// Subject is the whole id of a task or a scan.
	Action, Subject string
	// Text is looked for in the person, the way in, the id, the detail and the files, in any letter case.
	Text string
	// Before is the number of an entry.
	Before int64
	Limit  int
}

// FindEntries returns the entries that match, newest first.
func FindEntries(ctx context.Context, u *scope.User, q AuditQuery) ([]audit.Entry, error) {
	entries, enough := []audit.Entry{}, errors.New("enough")
	err := u.Store.NewestAuditLines(ctx, q.Before)(func(seq int64, line []byte) error {
		if !q.matches(line, u.Checkout.Root) {
			return nil
		}
		var entry audit.Entry
		if json.Unmarshal(line, &entry) != nil {
			entry = audit.Entry{Detail: "an entry that cannot be read"}
		}
		entry.Seq = seq
		entries = append(entries, entry)
		if len(entries) == q.Limit {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return entries, err
}

func (q AuditQuery) matches(line []byte, root string) bool {
	is := func(field, wanted string) bool { return wanted == "" || gjson.GetBytes(line, field).Str == wanted }
	hasText := func(value gjson.Result) bool {
		return strings.Contains(strings.ToLower(value.String()), strings.ToLower(q.Text))
	}
	return is("action", q.Action) && is("id", q.Subject) &&
		(q.AllProjects || is("project", root) || is("action", "repair")) &&
		(q.Text == "" || slices.ContainsFunc(
			gjson.GetManyBytes(line, "user", "via", "id", "detail", "paths", "files.#.path"), hasText))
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
