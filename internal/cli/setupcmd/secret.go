package setupcmd

import (
	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
)

// Secret returns the command temper secret.
func Secret(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var reveal bool
	get := &cobra.Command{
		Use: "get NAME", Short: "Show the ends of a secret", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(s admin.Secret) layout.Document {
				return layout.Raw(s.Value)
			})(admin.GetSecret(u, args[0], reveal))
		},
	}
	get.Flags().BoolVar(&reveal, "reveal", false, "show all of it")
	return cmdflag.Group("secret", "Keep keys in the system's keychain", secretSet(con, sess, ask), get,
		&cobra.Command{
			Use: "list", Short: "List the names of the stored secrets", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				u, err := sess.Peek(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, func(secrets []admin.Secret) layout.Document {
					d := layout.Table("NAME", "STORED IN")
					for _, s := range secrets {
						d.AddRow(s.Name, s.StoredIn)
					}
					return d.OrElse("No secrets.")
				})(admin.Secrets(u))
			},
		},
		&cobra.Command{
			Use: "delete NAME", Short: "Delete a secret", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				u, err := sess.Peek(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, func(s admin.Secret) layout.Document {
					return layout.Document{Title: s.Name + " is deleted from " + s.StoredIn}
				})(admin.DeleteSecret(u, args[0]))
			},
		},
	)
}

func secretSet(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var value string
	var fromEnv bool
	cmd := &cobra.Command{
		Use:   "set NAME",
		Short: "Store a secret, which is asked for or read from standard input",
		Long: `Store a secret, which is asked for or read from standard input.

Temper then has it as if it were in its environment: a provider's key is used, and
any other reaches a task with --env NAME.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if fromEnv {
				value = sess.Caller.Env[args[0]]
			} else if !cmd.Flags().Changed("value") {
				value, err = ask.Secret(cmd.Context(), "The value")
				if err != nil {
					return err
				}
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(s admin.Secret) layout.Document {
				return layout.Document{Title: s.Name + " is stored in " + s.StoredIn}
			})(admin.SetSecret(u, args[0], value))
		},
	}
	cmd.Flags().StringVar(&value, "value", "",
		"the value, which other users of this machine and your shell's history can then see")
	cmd.Flags().BoolVar(&fromEnv, "from-env", false, "take the value from the variable of the same name")
	cmdflag.Exclusive(cmd.Flags(), "value", "from-env")
	return cmd
}
