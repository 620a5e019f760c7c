package servecmd

import (
	"fmt"
	"io"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/style"
)

// App returns the command temper app.
func App(con *console.Console, sess *session.Session) *cobra.Command {
	var r admin.Registration
	create := &cobra.Command{
		Use:     "create",
		Short:   "Register a GitHub App in your browser, and save its key and variables",
		Args:    cobra.NoArgs,
		Example: "  temper app create --org acme --url https://bot.example.com",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return console.Show(con, func(made admin.Registered) layout.Document {
				d := layout.Document{Title: "Made " + made.URL, Style: style.Good}
				d.Add("Variables", made.EnvFile)
				d.Add("Key", made.KeyFile)
				d.Add("Next", made.Steps...)
				return d
			})(admin.Register(cmd.Context(), sess.Caller, r, func(page string) { browse(con.Err, sess.Caller, page) }))
		},
	}
	create.Flags().StringVar(&r.Organization, "org", "", "let this `organization` own the App (default your account)")
	create.Flags().StringVar(&r.Name, "name", "",
		"the App's `name`, which must be free on GitHub (default asked for there)")
	create.Flags().StringVar(&r.URL, "url", "", "the `address` at which GitHub reaches temper serve")
	return cmdflag.Group("app", "Set up the GitHub App", create)
}

// browse asks the user to open a page, and opens it for one who sits at a desktop.
func browse(out io.Writer, caller scope.Caller, page string) {
	fmt.Fprintf(out, "Open this page in a browser on this machine:\n  %s\n", page)
	opener := "open"
	if runtime.GOOS != "darwin" {
		opener = "xdg-open"
		if caller.Env["DISPLAY"]+caller.Env["WAYLAND_DISPLAY"] == "" {
			return
		}
	}
	if program, found := caller.Env.LookPath(opener); found && caller.Ask != nil {
		cmd := exec.Command(program, page)
		cmd.Env = caller.Env.List()
		go func() { _ = cmd.Run() }() // The address is on the screen in any case.
	}
}
