package setupcmd

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/config"
	"temper/internal/style"
	"temper/internal/task"
)

// Provider returns the command temper provider.
func Provider(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	one := func(use, short string, act func(context.Context, string) (admin.Account, error)) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return console.Show(con, accountDocument)(act(cmd.Context(), args[0]))
			},
		}
	}
	var asDefault string
	cmd := cmdflag.Group("provider", "List and set up the providers of models", accountsCommand(con, sess, "list"),
		loginCommand(con, sess, ask, "add NAME", cobra.ExactArgs(1)),
		one("remove NAME", "Forget a provider's stored key and address",
			session.Opening(sess.PeekProject, admin.RemoveAccount)),
		one("default NAME", "Make a provider the default",
			func(ctx context.Context, name string) (admin.Account, error) {
				return makeDefault(ctx, sess, name)
			}),
		&cobra.Command{
			Use: "switch", Short: "Pick the default provider from a list", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				name, err := pickProvider(cmd.Context(), sess, ask)
				if err != nil {
					return err
				}
				return console.Show(con, accountDocument)(makeDefault(cmd.Context(), sess, name))
			},
		},
		&cobra.Command{
			Use: "models [NAME]", Short: "Ask a provider which models it has", Args: cobra.MaximumNArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				p, err := sess.PeekProject(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, func(models []string) layout.Document {
					return layout.Raw(cmp.Or(strings.Join(models, "\n"), "No models."))
				})(admin.Models(cmd.Context(), p, strings.Join(args, "")))
			},
		},
	)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if asDefault == "" {
			return accountsCommand(con, sess, "").RunE(cmd, args)
		}
		return console.Show(con, accountDocument)(makeDefault(cmd.Context(), sess, asDefault))
	}
	cmd.Flags().StringVar(&asDefault, "as-default", "", "make the provider with this `name` the default")
	return cmd
}

// Auth returns the command temper auth.
func Auth(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	return cmdflag.Group("auth", "Sign in to a provider",
		loginCommand(con, sess, ask, "login [NAME]", cobra.MaximumNArgs(1)), accountsCommand(con, sess, "status"))
}

func makeDefault(ctx context.Context, sess *session.Session, name string) (admin.Account, error) {
	return session.With(ctx, sess.Project, func(p *scope.Project) (admin.Account, error) {
		return admin.SetUp(ctx, p, admin.Setup{Provider: config.Provider{Name: name}, Default: true})
	})
}

func accountsCommand(con *console.Console, sess *session.Session, name string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: "List the providers, with their keys and the default", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return console.Show(con, func(accounts []admin.Account) layout.Document {
				d := layout.Table("PROVIDER", "STATUS", "MODEL", "ADDRESS")
				for _, a := range accounts {
					d.AddRow(accountName(a), a.Status, a.Model, a.Address)
				}
				return d
			})(session.With(cmd.Context(), sess.PeekProject, admin.Accounts))
		},
	}
}

func accountName(a admin.Account) string {
	if a.Default {
		return a.Name + " (default)"
	}
	return a.Name
}

func accountDocument(a admin.Account) layout.Document {
	d := layout.Document{Title: accountName(a), Style: style.Bold}
	d.Add("Status", a.Status)
	d.Add("Model", a.Model)
	d.Add("Address", a.Address)
	return d
}

func addSetup(flags *pflag.FlagSet, setup *admin.Setup) {
	cmdflag.AddProvider(flags, &setup.Provider)
	flags.StringVar(&setup.Token, "token", "",
		"the `key`; it is safer to leave this out, and be asked or give it on standard input")
	flags.StringVar(&setup.Address, "address", "",
		"reach the provider at this `URL`, such as that of a compatible server")
}

func loginCommand(
	con *console.Console, sess *session.Session, ask *prompt.Prompter, use string, args cobra.PositionalArgs,
) *cobra.Command {
	var setup admin.Setup
	cmd := &cobra.Command{
		Use: use, Short: "Store a provider's key, or use its own sign-in", Args: args,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 && !strings.EqualFold(args[0], setup.Name) {
				if err := cmdflag.Refuse(cmd.Flags(), "names another provider than "+args[0], "provider"); err != nil {
					return err
				}
			}
			setup.Name = cmp.Or(strings.Join(args, ""), setup.Name)
			if setup.Name == "" && setup.Token == "" && sess.Caller.Ask != nil {
				setup.Name, err = pickProvider(cmd.Context(), sess, ask)
				if err != nil {
					return err
				}
			}
			return console.Show(con, accountDocument)(signIn(cmd.Context(), con, sess, ask, setup))
		},
	}
	addSetup(cmd.Flags(), &setup)
	cmd.Flags().BoolVar(&setup.Default, "as-default", false, "make it the default")
	return cmd
}

// signIn gets what a provider needs and the user has not given, and stores it.
func signIn(
	ctx context.Context, con *console.Console, sess *session.Session, ask *prompt.Prompter, setup admin.Setup,
) (admin.Account, error) {
	account, err := findAccount(ctx, sess, setup.Name)
	switch {
	case err != nil || setup.Token != "":
	case account.Login != nil:
		err = runLogin(ctx, con, sess, account.Login)
	case account.KeyVariable != "" && (setup.Address == "" || sess.Caller.Ask != nil || !console.IsTerminal(con.In)):
		setup.Token, err = ask.Secret(ctx, "The key for "+account.Name)
		if err == nil && setup.Token == "" && !account.HasKey && setup.Address == "" && account.Cloud == "" {
			err = task.Invalid(account.Name+" needs a key, and none was given",
				"give it on standard input, or with --token")
		}
	}
	if err != nil {
		return account, err
	}
	return session.Opening(sess.Project, admin.SetUp)(ctx, setup)
}

// runLogin gives the terminal to another program's sign-in.
func runLogin(ctx context.Context, con *console.Console, sess *session.Session, argv []string) error {
	program, installed := sess.Caller.Env.LookPath(argv[0])
	if !installed {
		return &task.Problem{
			Cause: "signing in is done by " + argv[0] + ", which is not on PATH", Try: "install it first",
		}
	}
	con.Progress.Pause()
	login := exec.CommandContext(ctx, program, argv[1:]...)
	login.Env, login.Stdin, login.Stdout, login.Stderr = sess.Caller.Env.List(), con.In, con.Err, con.Err
	if err := login.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
	}
	return nil
}

func pickProvider(ctx context.Context, sess *session.Session, ask *prompt.Prompter) (string, error) {
	if sess.Caller.Ask == nil {
		return "", task.Invalid("picking from a list needs a terminal", "temper provider default NAME")
	}
	accounts, err := session.With(ctx, sess.PeekProject, admin.Accounts)
	if err != nil {
		return "", err
	}
	var names, statuses []string
	usual := accounts[0].Name
	for _, account := range accounts {
		names, statuses = append(names, account.Name), append(statuses, account.Status)
		if account.Default {
			usual = account.Name
		}
	}
	return ask.Pick(ctx, "Provider", names, statuses, usual, false)
}

func findAccount(ctx context.Context, sess *session.Session, name string) (admin.Account, error) {
	p, err := sess.PeekProject(ctx)
	if err != nil {
		return admin.Account{}, err
	}
	return admin.FindAccount(p, name)
}
