package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/git"
	"temper/internal/gitflow"
	"temper/internal/task"
)

func (c *cli) git() *cobra.Command {
	status := func(name, short string, get func(context.Context) (admin.GitStatus, error)) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: short, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return shown(c, gitStatusDocument)(get(cmd.Context())) },
		}
	}
	return group("git", "Make branches, worktrees, conventional commits and pull requests",
		status("init", "Make this folder a git repository, unless it is in one", func(ctx context.Context) (admin.GitStatus, error) {
			return within(ctx, c.project, func(p *scope.Project) (admin.GitStatus, error) { return admin.GitInit(ctx, p) })
		}),
		status("status", "Show the repository, and what Temper does with it", func(ctx context.Context) (admin.GitStatus, error) {
			return within(ctx, c.project, func(p *scope.Project) (admin.GitStatus, error) { return admin.DescribeGit(ctx, p) })
		}),
		c.gitCommit(), c.gitBranch(), c.gitWorktree(), c.gitPR())
}

// inCheckout returns a command that does one thing with the user's repository. It takes an argument if use names one.
func inCheckout[R result](c *cli, use, short string, do func(context.Context, gitflow.Checkout, string) (R, error), render func(R) document) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " ")),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := c.peekProject(cmd.Context())
			if err != nil {
				return err
			}
			checkout, err := admin.GitCheckout(p)
			if err != nil {
				return err
			}
			return shown(c, render)(do(cmd.Context(), checkout, strings.Join(args, "")))
		},
	}
}

func gitStatusDocument(s admin.GitStatus) document {
	d := document{title: s.Root, colour: bold}
	if s.Created {
		d.title = "Made a repository in " + s.Root
	}
	if d.add("Branch", cmp.Or(s.Branch, "none: HEAD is detached")); s.Upstream != "" {
		d.add("Upstream", fmt.Sprintf("%s, %d ahead and %d behind", s.Upstream, s.Ahead, s.Behind))
	}
	var changes []string
	for i, count := range []int{s.Conflicts, s.Staged, s.Modified, s.Untracked} {
		if count > 0 {
			changes = append(changes, fmt.Sprint(count, " ", []string{"in conflict", "staged", "modified", "untracked"}[i]))
		}
	}
	d.add("Changes", cmp.Or(strings.Join(changes, ", "), "none"))
	for _, w := range s.Worktrees {
		if w.Path != s.Root {
			d.add("Worktrees", w.Path+" ("+cmp.Or(w.Branch, "detached")+")")
		}
	}
	d.add("Undecided", task.Some(s.Undecided, 5))
	if s.InPlace {
		d.add("Tasks", "work in your own files")
	} else if d.add("Tasks", "each get a branch under "+s.Prefix); s.AutoPR {
		d.add("Tasks", "open a pull request")
	}
	if s.AutoMerge && !s.InPlace {
		d.add("Tasks", "are merged if they are verified with a proof")
	}
	d.add("Pull requests", cmp.Or(s.NoPullRequests, "through gh"))
	return d
}

func (c *cli) gitCommit() *cobra.Command {
	var message git.Conventional
	var all bool
	cmd := inCheckout(c, "commit", "Commit what is staged, with a conventional message", func(ctx context.Context, checkout gitflow.Checkout, _ string) (gitflow.Commit, error) {
		text, err := message.Message()
		if err != nil {
			return gitflow.Commit{}, err
		}
		return checkout.Commit(ctx, text, all, c.dryRun)
	}, func(made gitflow.Commit) document {
		d := document{title: "Committed " + short(made.ID), colour: green}
		if made.ID == "" {
			d = document{title: "Dry run: nothing was committed", colour: bold}
		}
		d.add("Message", made.Message)
		d.add("Files", task.Some(made.Files, 10))
		return d
	})
	cmd.Example = `  temper git commit -t feat -s api -m "add user authentication"
  temper git commit --all -m "fix the login redirect"`
	flags := cmd.Flags()
	flags.StringVarP(&message.Subject, "message", "m", "", "what the change does, as `text`")
	flags.StringVarP(&message.Type, "commit-type", "t", "", "its `type`: feat, fix, refactor, docs, test, chore, style, perf, ci, build or revert (default by the message's verb)")
	flags.StringVarP(&message.Scope, "scope", "s", "", "the `part` of the project that it changes")
	flags.StringVarP(&message.Body, "body", "b", "", "more `text`, below the first line")
	flags.BoolVar(&message.Breaking, "breaking", false, "mark it as a breaking change")
	flags.BoolVarP(&all, "all", "a", false, "stage every change first, new files too")
	flags.BoolVar(&c.dryRun, "dry-run", false, "show the message and the files, and do nothing")
	return cmd
}

func (c *cli) gitBranch() *cobra.Command {
	var from, prefix string
	var switchTo, force bool
	made := func(b gitflow.Branch) document {
		return document{title: map[bool]string{true: "Switched to the new branch ", false: "Made the branch "}[b.Current] + b.Name}
	}
	create := inCheckout(c, "create NAME", "Make a branch", func(ctx context.Context, checkout gitflow.Checkout, name string) (gitflow.Branch, error) {
		return checkout.CreateBranch(ctx, name, from, switchTo)
	}, made)
	forTask := inCheckout(c, "task WORDS", "Make a branch whose name comes from some words", func(ctx context.Context, checkout gitflow.Checkout, words string) (gitflow.Branch, error) {
		return checkout.CreateBranch(ctx, prefix+gitflow.Slug(words), from, switchTo)
	}, made)
	forTask.Flags().StringVar(&prefix, "prefix", "feature/", "the start of the name, as `text`")
	for _, cmd := range []*cobra.Command{create, forTask} {
		cmd.Flags().StringVar(&from, "from", "HEAD", "start at this `commit`, branch or tag")
		cmd.Flags().BoolVar(&switchTo, "checkout", false, "switch to it")
	}
	remove := inCheckout(c, "delete NAME", "Delete a branch that is merged", func(ctx context.Context, checkout gitflow.Checkout, name string) (gitflow.Branch, error) {
		return checkout.DeleteBranch(ctx, name, force)
	}, func(b gitflow.Branch) document {
		return document{title: "Deleted " + b.Name + ", which was at " + short(b.Commit)}
	})
	remove.Flags().BoolVarP(&force, "force", "f", false, "delete it even if it is not merged")
	list := inCheckout(c, "list", "List the local branches", func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.Branch, error) {
		return checkout.Branches(ctx)
	}, func(branches []gitflow.Branch) document {
		d := document{table: [][]string{{"", "BRANCH", "COMMIT", "UPSTREAM", "SUBJECT"}}}
		for _, b := range branches {
			d.table = append(d.table, []string{map[bool]string{true: "*"}[b.Current], b.Name, short(b.Commit), b.Upstream, task.Headline(b.Subject, 60)})
		}
		return d.orElse("No branches.")
	})
	return group("branch", "List, make and delete branches", list, create, forTask, remove)
}

func (c *cli) gitWorktree() *cobra.Command {
	var prefix string
	var deleteBranch, force bool
	table := func(worktrees []gitflow.Worktree) document {
		d := document{table: [][]string{{"ID", "BRANCH", "COMMIT", "PATH"}}}
		for _, w := range worktrees {
			d.table = append(d.table, []string{w.ID, w.Branch, short(w.Commit), w.Path + map[bool]string{true: " (gone)"}[w.Missing]})
		}
		return d.orElse("No worktree's folder is gone.")
	}
	add := &cobra.Command{
		Use: "add NAME", Short: "Make a branch, and a folder in which it is checked out", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := c.peekProject(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(w gitflow.Worktree) document {
				return document{title: "Made the worktree " + w.ID, fields: []field{{"Branch", w.Branch}, {"Path", w.Path}}}
			})(admin.AddWorktree(cmd.Context(), p, prefix, args[0]))
		},
	}
	add.Flags().StringVar(&prefix, "prefix", "task/", "the start of the branch's name, as `text`")
	remove := inCheckout(c, "remove ID", "Remove a worktree, named by its id, branch or path", func(ctx context.Context, checkout gitflow.Checkout, id string) (gitflow.Worktree, error) {
		return checkout.RemoveWorktree(ctx, id, deleteBranch, force)
	}, func(w gitflow.Worktree) document {
		d := document{title: "Removed " + w.Path}
		if w.Branch != "" {
			d.add("Branch", w.Branch+map[bool]string{true: " is deleted; it was at " + short(w.Commit), false: " is kept"}[deleteBranch])
		}
		return d
	})
	remove.Flags().BoolVar(&deleteBranch, "delete-branch", false, "delete its branch too")
	remove.Flags().BoolVarP(&force, "force", "f", false, "do so even if work is uncommitted or not merged")
	return group("worktree", "Keep worktrees for your own work; tasks need none", add, remove,
		inCheckout(c, "list", "List the repository's worktrees", func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.Worktree, error) {
			return checkout.Worktrees(ctx)
		}, table),
		inCheckout(c, "prune", "Forget the worktrees whose folders are gone", func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.Worktree, error) {
			return checkout.PruneWorktrees(ctx)
		}, table))
}
