package cli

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
	"temper/internal/config"
	"temper/internal/task"
)

func (c *cli) provider() *cobra.Command {
	one := func(use, short string, act func(context.Context, string) (admin.Account, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return shown(c, accountDocument)(act(cmd.Context(), args[0]))
		}}
	}
	var asDefault string
	cmd := group("provider", "List and set up the providers of models", c.accounts("list"), c.login("add NAME", cobra.ExactArgs(1)),
		one("remove NAME", "Forget a provider's stored key and address", opening(c.peekProject, admin.RemoveAccount)),
		one("default NAME", "Make a provider the default", c.makeDefault),
		&cobra.Command{Use: "switch", Short: "Pick the default provider from a list", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			name, err := c.pickProvider(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, accountDocument)(c.makeDefault(cmd.Context(), name))
		}},
		&cobra.Command{Use: "models [NAME]", Short: "Ask a provider which models it has", Args: cobra.MaximumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return shown(c, func(models []string) document {
				return document{raw: block{body: cmp.Or(strings.Join(models, "\n"), "No models.")}}
			})(within(cmd.Context(), c.peekProject, func(p *scope.Project) ([]string, error) {
				return admin.Models(cmd.Context(), p, strings.Join(args, ""))
			}))
		}},
	)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if asDefault == "" {
			return c.accounts("").RunE(cmd, args)
		}
		return shown(c, accountDocument)(c.makeDefault(cmd.Context(), asDefault))
	}
	cmd.Flags().StringVar(&asDefault, "as-default", "", "make the provider with this `name` the default")
	return cmd
}

func (c *cli) auth() *cobra.Command {
	return group("auth", "Sign in to a provider", c.login("login [NAME]", cobra.MaximumNArgs(1)), c.accounts("status"))
}

func (c *cli) makeDefault(ctx context.Context, name string) (admin.Account, error) {
	return within(ctx, c.project, func(p *scope.Project) (admin.Account, error) {
		return admin.SetUp(ctx, p, admin.Setup{Provider: config.Provider{Name: name}, Default: true})
	})
}

func (c *cli) accounts(name string) *cobra.Command {
	return &cobra.Command{Use: name, Short: "List the providers, with their keys and the default", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return shown(c, func(accounts []admin.Account) document {
			d := document{table: [][]string{{"PROVIDER", "STATUS", "MODEL", "ADDRESS"}}}
			for _, a := range accounts {
				d.table = append(d.table, []string{accountName(a), a.Status, a.Model, a.Address})
			}
			return d
		})(within(cmd.Context(), c.peekProject, admin.Accounts))
	}}
}

func accountName(a admin.Account) string {
	if a.Default {
		return a.Name + " (default)"
	}
	return a.Name
}

func accountDocument(a admin.Account) document {
	d := document{title: accountName(a), colour: bold}
	d.add("Status", a.Status)
	d.add("Model", a.Model)
	d.add("Address", a.Address)
	return d
}

func addSetup(flags *pflag.FlagSet, setup *admin.Setup) {
	addProvider(flags, &setup.Provider)
	flags.StringVar(&setup.Token, "token", "", "the `key`; it is safer to leave this out, and be asked or give it on standard input")
	flags.StringVar(&setup.Address, "address", "", "reach the provider at this `URL`, such as that of a compatible server")
}

func (c *cli) login(use string, args cobra.PositionalArgs) *cobra.Command {
	var setup admin.Setup
	cmd := &cobra.Command{Use: use, Short: "Store a provider's key, or use its own sign-in", Args: args, RunE: func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 && !strings.EqualFold(args[0], setup.Name) {
			if err := refuseFlags(cmd.Flags(), "names another provider than "+args[0], "provider"); err != nil {
				return err
			}
		}
		if setup.Name = cmp.Or(strings.Join(args, ""), setup.Name); setup.Name == "" && setup.Token == "" && c.caller.Ask != nil {
			if setup.Name, err = c.pickProvider(cmd.Context()); err != nil {
				return err
			}
		}
		return shown(c, accountDocument)(c.signIn(cmd.Context(), setup))
	}}
	addSetup(cmd.Flags(), &setup)
	cmd.Flags().BoolVar(&setup.Default, "as-default", false, "make it the default")
	return cmd
}

// signIn gets what a provider needs and the user has not given, and stores it.
func (c *cli) signIn(ctx context.Context, setup admin.Setup) (admin.Account, error) {
	account, err := within(ctx, c.peekProject, func(p *scope.Project) (admin.Account, error) { return admin.FindAccount(p, setup.Name) })
	switch {
	case err != nil || setup.Token != "":
	case account.Login != nil:
		err = c.handOver(ctx, account.Login)
	case account.KeyVariable != "" && (setup.Address == "" || c.caller.Ask != nil || !isTerminal(c.In)):
		if setup.Token, err = c.hidden(ctx, "The key for "+account.Name); err == nil && setup.Token == "" && !account.HasKey && setup.Address == "" {
			err = task.Invalid(account.Name+" needs a key, and none was given", "give it on standard input, or with --token")
		}
	}
	if err != nil {
		return account, err
	}
	return within(ctx, c.project, func(p *scope.Project) (admin.Account, error) { return admin.SetUp(ctx, p, setup) })
}

// handOver gives the terminal to another program's sign-in.
func (c *cli) handOver(ctx context.Context, argv []string) error {
	program, installed := c.caller.Env.LookPath(argv[0])
	if !installed {
		return &task.Problem{Cause: "signing in is done by " + argv[0] + ", which is not on PATH", Try: "install it first"}
	}
	c.progress.pause()
	login := exec.CommandContext(ctx, program, argv[1:]...)
	login.Env, login.Stdin, login.Stdout, login.Stderr = c.caller.Env.List(), c.In, c.Err, c.Err
	if err := login.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
	}
	return nil
}

func (c *cli) pickProvider(ctx context.Context) (string, error) {
	if c.caller.Ask == nil {
		return "", task.Invalid("picking from a list needs a terminal", "temper provider default NAME")
	}
	accounts, err := within(ctx, c.peekProject, admin.Accounts)
	if err != nil {
		return "", err
	}
	var names, statuses []string
	usual := accounts[0].Name
	for _, account := range accounts {
		if names, statuses = append(names, account.Name), append(statuses, account.Status); account.Default {
			usual = account.Name
		}
	}
	return c.pick(ctx, "Provider", names, statuses, usual, false)
}
