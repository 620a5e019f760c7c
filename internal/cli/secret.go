package cli

import (
	"github.com/spf13/cobra"

	"temper/internal/app/admin"
)

func (c *cli) secret() *cobra.Command {
	var reveal bool
	get := &cobra.Command{
		Use: "get NAME", Short: "Show the ends of a secret", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.peek(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(s admin.Secret) document { return document{raw: block{body: s.Value}} })(admin.GetSecret(u, args[0], reveal))
		},
	}
	get.Flags().BoolVar(&reveal, "reveal", false, "show all of it")
	return group("secret", "Keep keys in the system's keychain", c.secretSet(), get,
		&cobra.Command{
			Use: "list", Short: "List the names of the stored secrets", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				u, err := c.peek(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, func(secrets []admin.Secret) document {
					d := document{table: [][]string{{"NAME", "STORED IN"}}}
					for _, s := range secrets {
						d.table = append(d.table, []string{s.Name, s.StoredIn})
					}
					return d.orElse("No secrets.")
				})(admin.Secrets(u))
			},
		},
		&cobra.Command{
			Use: "delete NAME", Short: "Delete a secret", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				u, err := c.peek(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, func(s admin.Secret) document { return document{title: s.Name + " is deleted from " + s.StoredIn} })(admin.DeleteSecret(u, args[0]))
			},
		},
	)
}

func (c *cli) secretSet() *cobra.Command {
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
				value = c.caller.Env[args[0]]
			} else if !cmd.Flags().Changed("value") {
				if value, err = c.hidden(cmd.Context(), "The value"); err != nil {
					return err
				}
			}
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(s admin.Secret) document { return document{title: s.Name + " is stored in " + s.StoredIn} })(admin.SetSecret(u, args[0], value))
		},
	}
	cmd.Flags().StringVar(&value, "value", "", "the value, which other users of this machine and your shell's history can then see")
	cmd.Flags().BoolVar(&fromEnv, "from-env", false, "take the value from the variable of the same name")
	exclusive(cmd.Flags(), "value", "from-env")
	return cmd
}
