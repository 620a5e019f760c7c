package setupcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/sandbox"
	"temper/internal/style"
	"temper/internal/task"
)

// Sandbox returns the command temper sandbox.
func Sandbox(con *console.Console, sess *session.Session) *cobra.Command {
	return cmdflag.Group("sandbox", "See what confines agents, and look after the Docker sandbox",
		sandboxBuild(con, sess), sandboxLogin(con, sess), sandboxCleanup(con, sess),
		&cobra.Command{
			Use: "status", Short: "Show which sandboxes work here", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				p, err := sess.PeekProject(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, sandboxDocument)(admin.DescribeSandboxes(cmd.Context(), p))
			},
		},
	)
}

func sandboxDocument(s admin.SandboxStatus) layout.Document {
	d := layout.Document{Title: s.Default, Style: style.Bold}
	add := func(label string, a *admin.Availability) {
		if a != nil && a.Ready {
			d.Add(label, "ready: "+a.Detail)
		} else if a != nil {
			d.Add(label, "not ready: "+a.Detail)
		}
	}
	add("Native", &s.Native)
	add("Docker", &s.Docker)
	add("Image", s.Image)
	add("Login", s.Login)
	d.Add("Left over", s.Containers...)
	return d
}

func sandboxTerminal(con *console.Console) sandbox.Terminal {
	return sandbox.Terminal{In: con.In, Out: con.Err}
}

func sandboxBuild(con *console.Console, sess *session.Session) *cobra.Command {
	var image, base string
	cmd := &cobra.Command{
		Use: "build", Short: "Build the Docker sandbox's image", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := sess.PeekProject(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(m admin.Made) layout.Document {
				return layout.Document{Title: m.Name + " is built"}
			})(admin.BuildSandbox(cmd.Context(), p, image, base, sandboxTerminal(con)))
		},
	}
	cmd.Flags().StringVar(&image, "image", "", "give the image this `name` (default temper/sandbox:latest)")
	cmd.Flags().StringVar(&base, "base", "", "build on this `image`, a Debian or Ubuntu with npm")
	return cmd
}

func sandboxLogin(con *console.Console, sess *session.Session) *cobra.Command {
	var image, volume string
	cmd := &cobra.Command{
		Use: "login", Short: "Sign in to a Claude subscription, for the Docker sandbox", Args: cobra.NoArgs,
		Long: `Sign in to a Claude subscription, and keep the login in a Docker volume.

This is needed only where Temper cannot read your own login, as on macOS.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := sess.PeekProject(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(m admin.Made) layout.Document {
				return layout.Document{Title: "the login is in the volume " + m.Name}
			})(admin.SandboxLogin(cmd.Context(), p, image, volume, sandboxTerminal(con), console.IsTerminal(con.In)))
		},
	}
	cmd.Flags().StringVar(&image, "image", "", "run Claude Code from this `image`")
	cmd.Flags().StringVar(&volume, "volume", "",
		"keep the login in the volume with this `name` (default temper-credentials)")
	return cmd
}

func sandboxCleanup(con *console.Console, sess *session.Session) *cobra.Command {
	var containers, volumes, all bool
	cmd := &cobra.Command{
		Use: "cleanup", Short: "Remove what Temper made in Docker", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var kinds []sandbox.Kind
			for i, wanted := range []bool{containers || !volumes, volumes, false} {
				if wanted || all {
					kinds = append(kinds, []sandbox.Kind{sandbox.Containers, sandbox.Volumes, sandbox.Images}[i])
				}
			}
			return console.Show(con, func(removed admin.Cleaned) layout.Document {
				var d layout.Document
				for _, kind := range kinds {
					d.Add("Removed", strings.TrimSuffix(task.Count(len(removed[kind]), string(kind))+
						": "+strings.Join(removed[kind], ", "), ": "))
				}
				return d
			})(admin.CleanSandbox(cmd.Context(), sess.Caller, kinds...))
		},
	}
	cmd.Flags().BoolVar(&containers, "containers", false, "remove containers that are left over (the default)")
	cmd.Flags().BoolVar(&volumes, "volumes", false, "remove the volumes, and so the login")
	cmd.Flags().BoolVar(&all, "all", false, "remove both, and the images")
	return cmd
}
