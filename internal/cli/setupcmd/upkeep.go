package setupcmd

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/config"
	"temper/internal/task"
)

// Prune returns the command temper prune.
func Prune(con *console.Console, sess *session.Session) *cobra.Command {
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
				u, err := sess.Open(cmd.Context())
				if err != nil {
					return err
				}
				_, err = admin.PruneRoutinely(cmd.Context(), u)
				return err
			}
			asked.OlderThan = time.Duration(age)
			return console.Show(con, prunedDocument)(admin.OpenAndPrune(cmd.Context(), sess.Caller, sess.Open, asked))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asked.DryRun, "dry-run", false, "show what would be removed")
	flags.BoolVar(&asked.AllProjects, "all", false, "prune every project, and the clones of servers and workers")
	flags.Func("older-than", "take a task for old after this `time` (default upkeep.keep, 30 days)", age.Set)
	flags.BoolVar(&asked.Routine, admin.RoutineFlag, false, "")
	flags.Lookup(admin.RoutineFlag).Hidden = true
	return cmd
}

func prunedDocument(p admin.Pruned) layout.Document {
	const few = 12
	d := layout.Document{Title: "Removed:"}
	if p.DryRun {
		d.Title = "Would remove:"
	}
	d.Add("Worktrees", p.Worktrees...)
	d.Add("Branches", p.Branches...)
	d.Add("Snapshots of", task.Some(p.Snapshots, few))
	d.Add("Kept files", p.Files...)
	d.Add("Conversations of", task.Some(p.Conversations, few))
	d.Add("Relay refs of", task.Some(p.Relayed, few))
	if p.Logs > 0 {
		d.Add("Logs of", task.Count(p.Logs, "task"))
	}
	if len(d.Fields) == 0 {
		d.Title = "Nothing to remove."
	}
	return d
}

// Backup returns the command temper backup.
func Backup(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Write the store, its audit key, your settings and your secrets to one file",
		Long: `Write the store, its audit key, your settings and your secrets to one file that only you can read.

It is consistent while tasks run. By default the file goes into the state folder. A task's
snapshots and branch are in your git repository, and not in the backup.`,
		Example: "  temper backup /mnt/backups",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, backupDocument("Wrote "))(admin.WriteBackup(cmd.Context(), u,
				strings.Join(args, "")))
		},
	}
}

// Restore returns the command temper restore.
func Restore(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Restore a backup, into SQLite or PostgreSQL; nothing that is there is destroyed",
		Long: `Restore a backup, into SQLite or PostgreSQL, whichever it came from.

A SQLite store that is there is moved aside once you agree. A PostgreSQL database must be empty.
Settings and secrets that are there stay.`,
		Example: "  temper restore backup.zip\n" +
			"  TEMPER_DATABASE_URL=postgres://temper@db/temper temper restore backup.zip",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return console.Show(con, backupDocument("Restored "))(admin.Restore(cmd.Context(), sess.Caller, args[0]))
		},
	}
}

func backupDocument(did string) func(admin.Backup) layout.Document {
	return func(b admin.Backup) layout.Document {
		d := layout.Document{Title: did + b.File}
		d.Add("Taken", b.Created.Local().Format(time.DateTime))
		d.Add("Holds", task.Count(int(b.Rows["tasks"]), "task")+
			", "+task.Count(int(b.Rows["audit"]), "audit record")+" and "+task.Count(b.Files, "file"))
		d.Add("Earlier store", b.SetAside)
		d.Add("Not replaced", b.Kept...)
		return d
	}
}

// Upgrade returns the command temper upgrade.
func Upgrade(con *console.Console, sess *session.Session) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Replace this program with the newest release",
		Long: `Replace this program with the newest release, once that has matched its checksum.

Releases come from TEMPER_RELEASES or your own setting upkeep.releases. There is no default.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return console.Show(con, func(u admin.Upgrade) layout.Document {
				switch {
				case u.Installed:
					return layout.Document{
						Title: "Upgraded " + u.Program + " from " + u.Current + " to " + u.Latest + ".",
					}
				case !u.Available:
					return layout.Document{Title: "Temper " + u.Current + " is up to date."}
				}
				d := layout.Document{Title: "Temper " + u.Latest + " is available; this is " + u.Current + "."}
				d.Add("Upgrade with", cmp.Or(u.Manager, "temper upgrade"))
				return d
			})(admin.UpgradeSelf(cmd.Context(), sess.Caller, check))
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "only say whether there is a newer release")
	return cmd
}
