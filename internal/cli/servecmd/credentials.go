package servecmd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/server/access"
	"temper/internal/task"
)

// credentialsFlags is what the flags of serve credentials say.
type credentialsFlags struct {
	url, name      string
	rotate, revoke bool
}

func credentialsCommand(con *console.Console, sess *session.Session) *cobra.Command {
	var c credentialsFlags
	cmd := &cobra.Command{
		Use:   "credentials",
		Short: "Print the server's key and a sign-in link, and make a key if there is none",
		Example: `  temper serve credentials
  temper serve credentials --url https://temper.example.com
  temper serve credentials --rotate
  temper serve credentials --name deploy-bot
  temper serve credentials --name deploy-bot --revoke`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if c.url != "" && !strings.HasPrefix(c.url, "http://") && !strings.HasPrefix(c.url, "https://") {
				return task.Invalid("--url must start with http:// or https://", "--url https://temper.example.com")
			}
			// An unset variable in a script must not hand out the server's own key.
			if cmd.Flags().Changed("name") && c.name == "" {
				return task.Invalid("--name names nobody", "--name deploy-bot")
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			if !c.revoke {
				return console.Show(con, credentialsDocument)(c.credentials(u))
			}
			if err := admin.RevokeKey(u, c.name); err != nil {
				return err
			}
			doc := layout.Document{Title: "The key, links and sessions of " + c.name + " no longer work."}
			return con.Report(map[string]string{"revoked": c.name}, doc)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.name, "name", "", "use a key of this `name`, by which the audit chain says who acted")
	flags.BoolVar(&c.rotate, "rotate", false, "replace the key, which signs its browsers out at once")
	flags.BoolVar(&c.revoke, "revoke", false, "remove the key of --name, which signs its browsers out at once")
	flags.StringVar(&c.url, "url", "", "the server's `address`, for the link (default where it last listened)")
	cmdflag.Needs(flags, []string{"revoke"}, "name")
	cmdflag.Excludes(flags, "revoke", "rotate", "url")
	return cmd
}

func (c credentialsFlags) credentials(u *scope.User) (found admin.Credentials, err error) {
	if c.name == "" {
		found, err = admin.ServerKey(u, c.rotate)
	} else {
		found, err = admin.NamedKey(u, c.name, c.rotate)
	}
	if err != nil {
		return found, err
	}
	found.Link = access.Link(cmp.Or(c.url, admin.LastServer(u), "http://127.0.0.1:"+defaultPort), found.Key)
	keys, err := admin.ServerKeys(u)
	delete(keys, "")
	found.Names = slices.Sorted(maps.Keys(keys))
	return found, err
}

func credentialsDocument(c admin.Credentials) layout.Document {
	doc := layout.Document{Title: "Whoever has this key can run commands as you."}
	doc.Add("Name", c.Name)
	doc.Add("Key", c.Key)
	doc.Add("Kept in", cmp.Or(c.File, "the environment"))
	doc.Add("Sign in", c.Link, "once, and within "+task.Span(access.LinkLife))
	doc.Add("Named keys", strings.Join(c.Names, ", "))
	return doc
}
