package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/task"
)

func (c *cli) history() *cobra.Command {
	var key string
	verdict := func(i report.Integrity, err error) error {
		if !i.Valid {
			c.exit = exitInvalid
		}
		return shown(c, integrityDocument)(i, err)
	}
	verify := &cobra.Command{
		Use: "verify [FILE]", Short: "Check the audit chain, or an export of it", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return verdict(report.VerifyAudit(cmd.Context(), u, strings.Join(args, ""), key))
		},
	}
	verify.Flags().StringVar(&key, "key", "", "the public `key` of the machine that the file is from")
	return group("history", "See what Temper has done, and check that record", c.list(), c.show(), c.audit(), verify, &cobra.Command{
		Use: "repair", Short: "Put the chain's faults on record, so that new ones stand out; no entry is changed", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return verdict(within(cmd.Context(), c.open, func(u *scope.User) (report.Integrity, error) { return report.RepairAudit(cmd.Context(), u) }))
		},
	})
}

func integrityDocument(i report.Integrity) document {
	d := document{title: fmt.Sprintf("The chain is intact, with %d entries", i.Entries), colour: green}
	if !i.Valid {
		d.title, d.colour = "The chain has been tampered with, or damaged", red
	} else if len(i.Repaired) > 0 {
		d.title, d.colour = "The chain has no faults but those that a repair put on record", yellow
	}
	for _, fault := range i.Faults {
		d.add("Fault", fault.String())
	}
	for _, fault := range i.Repaired {
		d.add("On record", fault.String())
	}
	d.add("Public key", i.PublicKey)
	return d
}

func (c *cli) audit() *cobra.Command {
	var all bool
	var limit uint
	cmd := &cobra.Command{
		Use: "audit", Short: "List the audit chain's entries; --format jsonl exports all, with a signed head", Args: cobra.NoArgs,
		Annotations: map[string]string{ownFormats: "jsonl"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if c.output.format == "jsonl" {
				if limit != 0 && given(cmd.Flags(), "limit") {
					return refuseFlags(cmd.Flags(), "cannot go with --format jsonl, which exports all", "limit")
				}
				return c.exportAudit(cmd.Context())
			}
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(entries []audit.Entry) document {
				d := document{table: [][]string{{"SEQ", "TIME", "USER", "ACTION", "ID", "WHAT"}}}
				for _, e := range entries {
					var paths []string
					for _, f := range e.Files {
						paths = append(paths, f.Path)
					}
					what := task.Headline(task.Some(paths, 3)+" "+e.Detail, 100)
					d.table = append(d.table, []string{fmt.Sprint(e.Seq), e.Time.Local().Format(time.DateTime), e.User, e.Action, e.Subject, what})
				}
				return d.orElse("No entries.")
			})(report.Entries(cmd.Context(), u, all, int(limit)))
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list those of every project")
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "list the last so many; 0 is all")
	return cmd
}

func (c *cli) exportAudit(ctx context.Context) (err error) {
	out := c.Out
	if c.output.file != "" {
		if out, err = os.Create(c.output.file); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, out.Close()) }()
	}
	u, err := c.open(ctx)
	if err != nil {
		return err
	}
	found, err := report.ExportAudit(ctx, u, out)
	if err == nil && !found.Valid {
		err = task.Invalid("the chain is broken, and the export's head says so: "+found.Faults[0].String(), "temper history verify")
	}
	return err
}
