// Package setupcmd has the commands that set Temper up and maintain it: settings, keys, tools, sandboxes and backups.
package setupcmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/config"
	"temper/internal/task"
)

// Config returns the command temper config.
func Config(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	show := &cobra.Command{
		Use: "show", Short: "Show each setting, and where it came from", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return console.Show(con, settingsDocument)(session.With(cmd.Context(), sess.PeekProject, admin.Settings))
		},
	}
	cmdflag.AddProvider(show.Flags(), &sess.Caller.Provider)

	var setup admin.Setup
	cmd := cmdflag.Group("config", "Choose a provider and a model, or show the settings", show,
		profileCommand(con, sess))
	cmd.Long = `Choose a provider and a model, or show the settings.

On a terminal it asks for the provider, its key and a model. With flags it stores those,
and otherwise it is config show.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case setup != admin.Setup{}:
			setup.Default = true
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, accountDocument)(admin.SetUp(cmd.Context(), p, setup))
		case sess.Caller.Ask != nil && con.Output.IsDefault():
			return console.Show(con, accountDocument)(wizard(cmd.Context(), con, sess, ask))
		}
		return show.RunE(cmd, args)
	}
	addSetup(cmd.Flags(), &setup)
	return cmd
}

func settingsDocument(values []config.Value) layout.Document {
	d := layout.Table("KEY", "VALUE", "FROM")
	for _, v := range values {
		d.AddRow(v.Key, task.Headline(v.Value, 70), v.Source)
	}
	return d
}

func wizard(
	ctx context.Context, con *console.Console, sess *session.Session, ask *prompt.Prompter,
) (account admin.Account, err error) {
	setup := admin.Setup{Default: true}
	setup.Name, err = pickProvider(ctx, sess, ask)
	if err != nil {
		return account, err
	}
	account, err = findAccount(ctx, sess, setup.Name)
	if err != nil {
		return account, err
	}
	if account.Login == nil {
		setup.Address, err = ask.Line(ctx, "Address ["+cmp.Or(account.Address, "its usual one")+"]:")
		if err != nil {
			return account, err
		}
	}
	if account.HasKey || account.Login != nil && !sess.Caller.Ask("Sign in now?") {
		account, err = session.Opening(sess.Project, admin.SetUp)(ctx, setup)
	} else {
		account, err = signIn(ctx, con, sess, ask, setup)
	}
	if err != nil {
		return account, err
	}
	models, err := session.With(ctx, sess.PeekProject, func(p *scope.Project) ([]string, error) {
		// A key may just have been stored.
		p, err := p.Reread(ctx)
		if err != nil {
			return nil, err
		}
		return admin.Models(ctx, p, setup.Name)
	})
	if err != nil {
		con.Complain("the models could not be listed: "+err.Error(), task.Explain(err).Try)
	}
	if account.Model == "" && len(models) > 0 {
		account.Model = models[0]
	}
	setup.Model, err = ask.Pick(ctx, "Model", models, nil, account.Model, true)
	if err != nil {
		return account, err
	}
	return session.Opening(sess.Project, admin.SetUp)(ctx, setup)
}

func profileCommand(con *console.Console, sess *session.Session) *cobra.Command {
	list := console.Show(con, func(profiles []admin.Profile) layout.Document {
		d := layout.Table("", "PROFILE", "PROVIDER", "MODEL", "FILE")
		for _, p := range profiles {
			d.AddRow(layout.Star(p.Active), p.Name, p.Provider, p.Model, p.File)
		}
		return d
	})
	create := &cobra.Command{
		Use: "create NAME", Short: "Save the provider and models that are chosen now", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return list(admin.CreateProfile(u, args[0]))
		},
	}
	cmdflag.AddProvider(create.Flags(), &sess.Caller.Provider)
	return cmdflag.Group("profile", "Keep several sets of settings", create,
		&cobra.Command{
			Use: "use NAME", Short: "Switch to a profile; default is none", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				u, err := sess.Peek(cmd.Context())
				if err != nil {
					return err
				}
				return list(admin.UseProfile(u, args[0]))
			},
		},
		&cobra.Command{
			Use: "list", Short: "List the profiles", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return list(session.With(cmd.Context(), sess.Peek, admin.Profiles))
			},
		},
	)
}
