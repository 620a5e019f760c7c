// Package gitcmd has temper git: branches, worktrees, commits and pull requests in the user's own checkout.
package gitcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/git"
	"temper/internal/gitflow"
	"temper/internal/style"
	"temper/internal/task"
)

// Git returns the command temper git.
func Git(con *console.Console, sess *session.Session) *cobra.Command {
	type operation func(context.Context, *scope.Project) (admin.GitStatus, error)
	status := func(name, short string, get operation) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: short, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				p, err := sess.Project(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, gitStatusDocument)(get(cmd.Context(), p))
			},
		}
	}
	return cmdflag.Group("git", "Make branches, worktrees, conventional commits and pull requests",
		status("init", "Make this folder a git repository, unless it is in one", admin.GitInit),
		status("status", "Show the repository, and what Temper does with it", admin.DescribeGit),
		gitCommit(con, sess), gitBranch(con, sess), gitWorktree(con, sess), gitPR(con, sess))
}

// inCheckout returns a command that does one thing with the user's repository. It takes an argument if use names one.
func inCheckout[R any](
	con *console.Console, sess *session.Session, use, short string,
	do func(context.Context, gitflow.Checkout, string) (R, error), render func(R) layout.Document,
) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " ")),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.PeekProject(cmd.Context())
			if err != nil {
				return err
			}
			checkout, err := admin.GitCheckout(p)
			if err != nil {
				return err
			}
			return console.Show(con, render)(do(cmd.Context(), checkout, strings.Join(args, "")))
		},
	}
}

func gitStatusDocument(s admin.GitStatus) layout.Document {
	d := layout.Document{Title: s.Root, Style: style.Bold}
	if s.Created {
		d.Title = "Made a repository in " + s.Root
	}
	d.Add("Branch", cmp.Or(s.Branch, "none: HEAD is detached"))
	if s.Upstream != "" {
		d.Add("Upstream", fmt.Sprintf("%s, %d ahead and %d behind", s.Upstream, s.Ahead, s.Behind))
	}
	var changes []string
	for i, count := range []int{s.Conflicts, s.Staged, s.Modified, s.Untracked} {
		if count > 0 {
			changes = append(changes,
				fmt.Sprint(count, " ", []string{"in conflict", "staged", "modified", "untracked"}[i]))
		}
	}
	d.Add("Changes", cmp.Or(strings.Join(changes, ", "), "none"))
	for _, w := range s.Worktrees {
		if w.Path != s.Root {
			d.Add("Worktrees", w.Path+" ("+cmp.Or(w.Branch, "detached")+")")
		}
	}
	d.Add("Undecided", task.Some(s.Undecided, 5))
	if s.InPlace {
		d.Add("Tasks", "work in your own files")
	} else {
		d.Add("Tasks", "each get a branch under "+s.Prefix)
	}
	if s.AutoPR && !s.InPlace {
		d.Add("Tasks", "open a pull request")
	}
	if s.AutoMerge && !s.InPlace {
		d.Add("Tasks", "are merged if they are verified with a proof")
	}
	d.Add("Pull requests", cmp.Or(s.NoPullRequests, "through gh"))
	return d
}

func gitCommit(con *console.Console, sess *session.Session) *cobra.Command {
	var message git.Conventional
	var all, dryRun bool
	cmd := inCheckout(con, sess, "commit", "Commit what is staged, with a conventional message",
		func(ctx context.Context, checkout gitflow.Checkout, _ string) (gitflow.Commit, error) {
			text, err := message.Message()
			if err != nil {
				return gitflow.Commit{}, err
			}
			return checkout.Commit(ctx, text, all, dryRun)
		}, func(made gitflow.Commit) layout.Document {
			d := layout.Document{Title: "Committed " + layout.ShortID(made.ID), Style: style.Good}
			if made.ID == "" {
				d = layout.Document{Title: "Dry run: nothing was committed", Style: style.Bold}
			}
			d.Add("Message", made.Message)
			d.Add("Files", task.Some(made.Files, 10))
			return d
		})
	cmd.Example = `  temper git commit -t feat -s api -m "add user authentication"
  temper git commit --all -m "fix the login redirect"`
	flags := cmd.Flags()
	flags.StringVarP(&message.Subject, "message", "m", "", "what the change does, as `text`")
	flags.StringVarP(&message.Type, "commit-type", "t", "",
		"its `type`: feat, fix, refactor, docs, test, chore, style, perf, ci, "+
			"build or revert (default by the message's verb)")
	flags.StringVarP(&message.Scope, "scope", "s", "", "the `part` of the project that it changes")
	flags.StringVarP(&message.Body, "body", "b", "", "more `text`, below the first line")
	flags.BoolVar(&message.Breaking, "breaking", false, "mark it as a breaking change")
	flags.BoolVarP(&all, "all", "a", false, "stage every change first, new files too")
	flags.BoolVar(&dryRun, "dry-run", false, "show the message and the files, and do nothing")
	return cmd
}

func gitBranch(con *console.Console, sess *session.Session) *cobra.Command {
	var from, prefix string
	var switchTo, force bool
	made := func(b gitflow.Branch) layout.Document {
		if b.Current {
			return layout.Document{Title: "Switched to the new branch " + b.Name}
		}
		return layout.Document{Title: "Made the branch " + b.Name}
	}
	create := inCheckout(con, sess, "create NAME", "Make a branch",
		func(ctx context.Context, checkout gitflow.Checkout, name string) (gitflow.Branch, error) {
			return checkout.CreateBranch(ctx, name, from, switchTo)
		}, made)
	forTask := inCheckout(con, sess, "task WORDS", "Make a branch whose name comes from some words",
		func(ctx context.Context, checkout gitflow.Checkout, words string) (gitflow.Branch, error) {
			return checkout.CreateBranch(ctx, prefix+gitflow.Slug(words), from, switchTo)
		}, made)
	forTask.Flags().StringVar(&prefix, "prefix", "feature/", "the start of the name, as `text`")
	for _, cmd := range []*cobra.Command{create, forTask} {
		cmd.Flags().StringVar(&from, "from", "HEAD", "start at this `commit`, branch or tag")
		cmd.Flags().BoolVar(&switchTo, "checkout", false, "switch to it")
	}
	remove := inCheckout(con, sess, "delete NAME", "Delete a branch that is merged",
		func(ctx context.Context, checkout gitflow.Checkout, name string) (gitflow.Branch, error) {
			return checkout.DeleteBranch(ctx, name, force)
		}, func(b gitflow.Branch) layout.Document {
			return layout.Document{Title: "Deleted " + b.Name + ", which was at " + layout.ShortID(b.Commit)}
		})
	remove.Flags().BoolVarP(&force, "force", "f", false, "delete it even if it is not merged")
	list := inCheckout(con, sess, "list", "List the local branches",
		func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.Branch, error) {
			return checkout.Branches(ctx)
		}, func(branches []gitflow.Branch) layout.Document {
			d := layout.Table("", "BRANCH", "COMMIT", "UPSTREAM", "SUBJECT")
			for _, b := range branches {
				d.AddRow(layout.Star(b.Current), b.Name, layout.ShortID(b.Commit), b.Upstream,
					task.Headline(b.Subject, 60))
			}
			return d.OrElse("No branches.")
		})
	return cmdflag.Group("branch", "List, make and delete branches", list, create, forTask, remove)
}

func gitWorktree(con *console.Console, sess *session.Session) *cobra.Command {
	var prefix string
	var deleteBranch, force bool
	table := func(worktrees []gitflow.Worktree) layout.Document {
		d := layout.Table("ID", "BRANCH", "COMMIT", "PATH")
		for _, w := range worktrees {
			if w.Missing {
				w.Path += " (gone)"
			}
			d.AddRow(w.ID, w.Branch, layout.ShortID(w.Commit), w.Path)
		}
		return d.OrElse("No worktree's folder is gone.")
	}
	add := &cobra.Command{
		Use: "add NAME", Short: "Make a branch, and a folder in which it is checked out", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.PeekProject(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(w gitflow.Worktree) layout.Document {
				return layout.Document{
					Title:  "Made the worktree " + w.ID,
					Fields: []layout.Field{{Name: "Branch", Value: w.Branch}, {Name: "Path", Value: w.Path}},
				}
			})(admin.AddWorktree(cmd.Context(), p, prefix, args[0]))
		},
	}
	add.Flags().StringVar(&prefix, "prefix", "task/", "the start of the branch's name, as `text`")
	remove := inCheckout(con, sess, "remove ID", "Remove a worktree, named by its id, branch or path",
		func(ctx context.Context, checkout gitflow.Checkout, id string) (gitflow.Worktree, error) {
			return checkout.RemoveWorktree(ctx, id, deleteBranch, force)
		}, func(w gitflow.Worktree) layout.Document {
			d := layout.Document{Title: "Removed " + w.Path}
			if w.Branch != "" && deleteBranch {
				d.Add("Branch", w.Branch+" is deleted; it was at "+layout.ShortID(w.Commit))
			} else if w.Branch != "" {
				d.Add("Branch", w.Branch+" is kept")
			}
			return d
		})
	remove.Flags().BoolVar(&deleteBranch, "delete-branch", false, "delete its branch too")
	remove.Flags().BoolVarP(&force, "force", "f", false, "do so even if work is uncommitted or not merged")
	return cmdflag.Group("worktree", "Keep worktrees for your own work; tasks need none", add, remove,
		inCheckout(con, sess, "list", "List the repository's worktrees",
			func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.Worktree, error) {
				return checkout.Worktrees(ctx)
			}, table),
		inCheckout(con, sess, "prune", "Forget the worktrees whose folders are gone",
			func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.Worktree, error) {
				return checkout.PruneWorktrees(ctx)
			}, table))
}
