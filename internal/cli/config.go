package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/task"
)

func (c *cli) config() *cobra.Command {
	show := &cobra.Command{Use: "show", Short: "Show each setting, and where it came from", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return shown(c, settingsDocument)(within(cmd.Context(), c.peekProject, admin.Settings))
	}}
	addProvider(show.Flags(), &c.caller.Provider)

	var setup admin.Setup
	cmd := group("config", "Choose a provider and a model, or show the settings", show, c.profile())
	cmd.Long = `Choose a provider and a model, or show the settings.

On a terminal it asks for the provider, its key and a model. With flags it stores those, and otherwise it is config show.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case setup != admin.Setup{}:
			setup.Default = true
			return shown(c, accountDocument)(within(cmd.Context(), c.project, func(p *scope.Project) (admin.Account, error) { return admin.SetUp(cmd.Context(), p, setup) }))
		case c.caller.Ask != nil && c.output == output{format: "text"}:
			return shown(c, accountDocument)(c.wizard(cmd.Context()))
		}
		return show.RunE(cmd, args)
	}
	addSetup(cmd.Flags(), &setup)
	return cmd
}

func settingsDocument(values []config.Value) document {
	d := document{table: [][]string{{"KEY", "VALUE", "FROM"}}}
	for _, v := range values {
		d.table = append(d.table, []string{v.Key, task.Headline(v.Value, 70), v.Source})
	}
	return d
}

func (c *cli) wizard(ctx context.Context) (account admin.Account, err error) {
	setup := admin.Setup{Default: true}
	if setup.Name, err = c.pickProvider(ctx); err != nil {
		return account, err
	}
	if account, err = within(ctx, c.peekProject, func(p *scope.Project) (admin.Account, error) { return admin.FindAccount(p, setup.Name) }); err != nil {
		return account, err
	}
	if account.Login == nil {
		if setup.Address, err = c.line(ctx, "Address ["+cmp.Or(account.Address, "its usual one")+"]:"); err != nil {
			return account, err
		}
	}
	if account.HasKey || account.Login != nil && !c.caller.Ask("Sign in now?") {
		account, err = within(ctx, c.project, func(p *scope.Project) (admin.Account, error) { return admin.SetUp(ctx, p, setup) })
	} else {
		account, err = c.signIn(ctx, setup)
	}
	if err != nil {
		return account, err
	}
	models, err := within(ctx, c.peekProject, func(p *scope.Project) ([]string, error) {
		// A key may just have been stored.
		p, err := p.Reread(ctx)
		if err != nil {
			return nil, err
		}
		return admin.Models(ctx, p, setup.Name)
	})
	if err != nil {
		c.complain("the models could not be listed: "+err.Error(), task.Explain(err).Try)
	}
	if account.Model == "" && len(models) > 0 {
		account.Model = models[0]
	}
	if setup.Model, err = c.pick(ctx, "Model", models, nil, account.Model, true); err != nil {
		return account, err
	}
	return within(ctx, c.project, func(p *scope.Project) (admin.Account, error) { return admin.SetUp(ctx, p, setup) })
}

func (c *cli) profile() *cobra.Command {
	list := shown(c, func(profiles []admin.Profile) document {
		d := document{table: [][]string{{"", "PROFILE", "PROVIDER", "MODEL", "FILE"}}}
		for _, p := range profiles {
			d.table = append(d.table, []string{map[bool]string{true: "*"}[p.Active], p.Name, p.Provider, p.Model, p.File})
		}
		return d
	})
	create := &cobra.Command{Use: "create NAME", Short: "Save the provider and models that are chosen now", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return list(within(cmd.Context(), c.peek, func(u *scope.User) ([]admin.Profile, error) { return admin.CreateProfile(u, args[0]) }))
	}}
	addProvider(create.Flags(), &c.caller.Provider)
	return group("profile", "Keep several sets of settings", create,
		&cobra.Command{Use: "use NAME", Short: "Switch to a profile; default is none", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return list(within(cmd.Context(), c.peek, func(u *scope.User) ([]admin.Profile, error) { return admin.UseProfile(u, args[0]) }))
		}},
		&cobra.Command{Use: "list", Short: "List the profiles", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return list(within(cmd.Context(), c.peek, admin.Profiles))
		}},
	)
}
