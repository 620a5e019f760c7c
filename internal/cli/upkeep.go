package cli

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/config"
	"temper/internal/task"
)

func (c *cli) prune() *cobra.Command {
	var asked admin.PruneOptions
	var age config.Duration
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove idle worktrees, merged branches, old logs and old snapshots; never undelivered work",
		Long: `Remove idle worktrees, merged branches, old logs and old snapshots.

Work that has not been delivered always stays, as do receipts, spend and the audit chain.
Temper prunes what is old by itself, once a day, unless upkeep.auto is off.`,
		Example: "  temper prune --dry-run\n  temper prune --all --older-than 24h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asked.Routine {
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				_, err = admin.PruneRoutinely(cmd.Context(), u)
				return err
			}
			asked.OlderThan, asked.DryRun = time.Duration(age), c.dryRun
			return shown(c, prunedDocument)(admin.OpenAndPrune(cmd.Context(), c.caller, c.open, asked))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.dryRun, "dry-run", false, "show what would be removed")
	flags.BoolVar(&asked.AllProjects, "all", false, "prune every project, and the clones of servers and workers")
	flags.Func("older-than", "take a task for old after this `time` (default upkeep.keep, 30 days)", age.Set)
	flags.BoolVar(&asked.Routine, admin.RoutineFlag, false, "")
	flags.Lookup(admin.RoutineFlag).Hidden = true
	return cmd
}

func prunedDocument(p admin.Pruned) document {
	const few = 12
	d := document{title: map[bool]string{true: "Would remove:", false: "Removed:"}[p.DryRun]}
	d.add("Worktrees", p.Worktrees...)
	d.add("Branches", p.Branches...)
	d.add("Snapshots of", task.Some(p.Snapshots, few))
	d.add("Kept files", p.Files...)
	d.add("Conversations of", task.Some(p.Conversations, few))
	d.add("Relay refs of", task.Some(p.Relayed, few))
	if p.Logs > 0 {
		d.add("Logs of", task.Count(p.Logs, "task"))
	}
	if len(d.fields) == 0 {
		d.title = "Nothing to remove."
	}
	return d
}

// keepHouse prunes in the background of a process that lives on. The function that it returns ends that.
func (c *cli) keepHouse(ctx context.Context, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	over := make(chan struct{})
	keeper, err := c.user.For(ctx, c.user.Unattended(c.user.Event))
	go func() {
		if err == nil {
			admin.PrunePeriodically(ctx, keeper, log)
		}
		close(over)
	}()
	return func() {
		cancel()
		<-over
	}
}

func (c *cli) backup() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Write the store, its audit key, your settings and your secrets to one file",
		Long: `Write the store, its audit key, your settings and your secrets to one file that only you can read.

It is consistent while tasks run. By default the file goes into the state folder. A task's
snapshots and branch are in your git repository, and not in the backup.`,
		Example: "  temper backup /mnt/backups",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, backupDocument("Wrote "))(admin.WriteBackup(cmd.Context(), u, strings.Join(args, "")))
		},
	}
}

func (c *cli) restore() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Restore a backup, into SQLite or PostgreSQL; nothing that is there is destroyed",
		Long: `Restore a backup, into SQLite or PostgreSQL, whichever it came from.

A SQLite store that is there is moved aside once you agree. A PostgreSQL database must be empty.
Settings and secrets that are there stay.`,
		Example: "  temper restore backup.zip\n  TEMPER_DATABASE_URL=postgres://temper@db/temper temper restore backup.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return shown(c, backupDocument("Restored "))(admin.Restore(cmd.Context(), c.caller, args[0]))
		},
	}
}

func backupDocument(did string) func(admin.Backup) document {
	return func(b admin.Backup) document {
		d := document{title: did + b.File}
		d.add("Taken", b.Created.Local().Format(time.DateTime))
		d.add("Holds", task.Count(int(b.Rows["tasks"]), "task")+", "+task.Count(int(b.Rows["audit"]), "audit record")+" and "+task.Count(b.Files, "file"))
		d.add("Earlier store", b.SetAside)
		d.add("Not replaced", b.Kept...)
		return d
	}
}

func (c *cli) upgrade() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Replace this program with the newest release",
		Long: `Replace this program with the newest release, once that has matched its checksum.

Releases come from TEMPER_RELEASES or your own setting upkeep.releases. There is no default.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return shown(c, func(u admin.Upgrade) document {
				switch {
				case u.Installed:
					return document{title: "Upgraded " + u.Program + " from " + u.Current + " to " + u.Latest + "."}
				case !u.Available:
					return document{title: "Temper " + u.Current + " is up to date."}
				}
				d := document{title: "Temper " + u.Latest + " is available; this is " + u.Current + "."}
				d.add("Upgrade with", cmp.Or(u.Manager, "temper upgrade"))
				return d
			})(admin.UpgradeSelf(cmd.Context(), c.caller, check))
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "only say whether there is a newer release")
	return cmd
}
