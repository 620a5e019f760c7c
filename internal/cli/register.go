package cli

import (
	"fmt"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
)

func (c *cli) githubApp() *cobra.Command {
	var r admin.Registration
	create := &cobra.Command{
		Use: "create", Short: "Register a GitHub App in your browser, and save its key and variables", Args: cobra.NoArgs,
		Example: "  temper app create --org acme --url https://bot.example.com",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return shown(c, func(made admin.Registered) document {
				d := document{title: "Made " + made.URL, colour: green}
				d.add("Variables", made.EnvFile)
				d.add("Key", made.KeyFile)
				d.add("Next", made.Steps...)
				return d
			})(admin.Register(cmd.Context(), c.caller, r, c.browse))
		},
	}
	create.Flags().StringVar(&r.Organization, "org", "", "let this `organization` own the App (default your account)")
	create.Flags().StringVar(&r.Name, "name", "", "the App's `name`, which must be free on GitHub (default asked for there)")
	create.Flags().StringVar(&r.URL, "url", "", "the `address` at which GitHub reaches temper serve")
	return group("app", "Set up the GitHub App", create)
}

// browse asks the user to open a page, and opens it for one who sits at a desktop.
func (c *cli) browse(page string) {
	fmt.Fprintf(c.Err, "Open this page in a browser on this machine:\n  %s\n", page)
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; c.caller.Env["DISPLAY"]+c.caller.Env["WAYLAND_DISPLAY"] == "" {
			return
		}
	}
	if program, found := c.caller.Env.LookPath(opener); found && c.caller.Ask != nil {
		cmd := exec.Command(program, page)
		cmd.Env = c.caller.Env.List()
		go func() { _ = cmd.Run() }() // The address is on the screen in any case.
	}
}
