package taskcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/report"
	"temper/internal/audit"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/style"
	"temper/internal/task"
)

// History returns the command temper history.
func History(con *console.Console, sess *session.Session) *cobra.Command {
	var key string
	verdict := func(i report.Integrity, err error) error {
		if !i.Valid {
			con.Exit = exit.Invalid
		}
		return console.Show(con, integrityDocument)(i, err)
	}
	verify := &cobra.Command{
		Use: "verify [FILE]", Short: "Check the audit chain, or an export of it", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			return verdict(report.VerifyAudit(cmd.Context(), u, strings.Join(args, ""), key))
		},
	}
	verify.Flags().StringVar(&key, "key", "", "the public `key` of the machine that the file is from")
	return cmdflag.Group("history", "See what Temper has done, and check that record", List(con, sess), Show(con, sess),
		auditCommand(con, sess), verify, &cobra.Command{
			Use:   "repair",
			Short: "Put the chain's faults on record, so that new ones stand out; no entry is changed",
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				u, err := sess.Open(cmd.Context())
				if err != nil {
					return err
				}
				return verdict(report.RepairAudit(cmd.Context(), u))
			},
		})
}

func integrityDocument(i report.Integrity) layout.Document {
	d := layout.Document{Title: fmt.Sprintf("The chain is intact, with %d entries", i.Entries), Style: style.Good}
	if !i.Valid {
		d.Title, d.Style = "The chain has been tampered with, or damaged", style.Bad
	} else if len(i.Repaired) > 0 {
		d.Title, d.Style = "The chain has no faults but those that a repair put on record", style.Warning
	}
	for _, fault := range i.Faults {
		d.Add("Fault", fault.String())
	}
	for _, fault := range i.Repaired {
		d.Add("On record", fault.String())
	}
	d.Add("Public key", i.PublicKey)
	return d
}

func auditCommand(con *console.Console, sess *session.Session) *cobra.Command {
	var all bool
	var limit uint
	cmd := &cobra.Command{
		Use:         "audit",
		Short:       "List the audit chain's entries; --format jsonl exports all, with a signed head",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{console.OwnFormats: "jsonl"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if con.Output.Format == "jsonl" {
				if limit != 0 && cmdflag.Given(cmd.Flags(), "limit") {
					return cmdflag.Refuse(cmd.Flags(), "cannot go with --format jsonl, which exports all", "limit")
				}
				return exportAudit(cmd.Context(), con, sess)
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(entries []audit.Entry) layout.Document {
				d := layout.Table("SEQ", "TIME", "USER", "ACTION", "ID", "WHAT")
				for _, e := range entries {
					what := task.Headline(task.Some(e.FileNames(), 3)+" "+e.Detail, 100)
					what = strings.TrimSpace(what + " " + e.Via)
					d.AddRow(fmt.Sprint(e.Seq), e.Time.Local().Format(time.DateTime), e.User, e.Action, e.Subject, what)
				}
				return d.OrElse("No entries.")
			})(report.Entries(cmd.Context(), u, all, int(limit)))
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list those of every project")
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "list the last so many; 0 is all")
	return cmd
}

func exportAudit(ctx context.Context, con *console.Console, sess *session.Session) (err error) {
	out := con.Out
	if con.Output.File != "" {
		out, err = os.Create(con.Output.File)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, out.Close()) }()
	}
	u, err := sess.Open(ctx)
	if err != nil {
		return err
	}
	found, err := report.ExportAudit(ctx, u, out)
	if err == nil && !found.Valid {
		err = task.Invalid("the chain is broken, and the export's head says so: "+found.Faults[0].String(),
			"temper history verify")
	}
	return err
}
