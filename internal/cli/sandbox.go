package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/admin"
	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/sandbox"
	"temper/internal/task"
)

func addConfining(flags *pflag.FlagSet, confining *coding.SandboxOptions) {
	flags.StringVar(&confining.Sandbox, "sandbox", "", "insist on a sandbox, or on one `kind`: native or docker; off does without (default native where it works)")
	flags.Lookup("sandbox").NoOptDefVal = task.SandboxAny
	flags.StringVar(&confining.Image, "image", "", "work in a Docker container of this `image`")
	flags.StringVar(&confining.Network, "network", "",
		"the sandbox's `network`: private, host, bridge, or none but for the model (default private)")
	flags.StringSliceVar(&confining.AllowHosts, "allow-host", nil,
		"open this `host` and close all others; registries is the package registries; localhost:PORT closes nothing")
}

// joinSandboxKind reads "--sandbox docker" as people mean it. As the flag's value is optional, docker would pass for part of a goal.
func joinSandboxKind(args []string) []string {
	return joinValue(args, "--sandbox", func(kind string) bool {
		return slices.Contains([]string{task.SandboxNative, task.SandboxDocker, task.SandboxOff}, kind)
	})
}

func (c *cli) sandbox() *cobra.Command {
	return group("sandbox", "See what confines agents, and look after the Docker sandbox", c.sandboxBuild(), c.sandboxLogin(), c.sandboxCleanup(),
		&cobra.Command{
			Use: "status", Short: "Show which sandboxes work here", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				p, err := c.peekProject(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, sandboxDocument)(admin.DescribeSandboxes(cmd.Context(), p))
			},
		},
	)
}

func sandboxDocument(s admin.SandboxStatus) document {
	d := document{title: s.Default, colour: bold}
	add := func(label string, a *admin.Availability) {
		if a != nil {
			d.add(label, map[bool]string{true: "ready: ", false: "not ready: "}[a.Ready]+a.Detail)
		}
	}
	add("Native", &s.Native)
	add("Docker", &s.Docker)
	add("Image", s.Image)
	add("Login", s.Login)
	d.add("Left over", s.Containers...)
	return d
}

func (c *cli) terminal() sandbox.Terminal { return sandbox.Terminal{In: c.In, Out: c.Err} }

func (c *cli) sandboxBuild() *cobra.Command {
	var image, base string
	cmd := &cobra.Command{
		Use: "build", Short: "Build the Docker sandbox's image", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := c.peekProject(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(m admin.Made) document { return document{title: m.Name + " is built"} })(admin.BuildSandbox(cmd.Context(), p, image, base, c.terminal()))
		},
	}
	cmd.Flags().StringVar(&image, "image", "", "give the image this `name` (default temper/sandbox:latest)")
	cmd.Flags().StringVar(&base, "base", "", "build on this `image`, a Debian or Ubuntu with npm")
	return cmd
}

func (c *cli) sandboxLogin() *cobra.Command {
	var image, volume string
	cmd := &cobra.Command{
		Use: "login", Short: "Sign in to a Claude subscription, for the Docker sandbox", Args: cobra.NoArgs,
		Long: `Sign in to a Claude subscription, and keep the login in a Docker volume.

This is needed only where Temper cannot read your own login, as on macOS.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return shown(c, func(m admin.Made) document { return document{title: "the login is in the volume " + m.Name} })(
				within(cmd.Context(), c.peekProject, func(p *scope.Project) (admin.Made, error) {
					return admin.SandboxLogin(cmd.Context(), p, image, volume, c.terminal(), isTerminal(c.In))
				}))
		},
	}
	cmd.Flags().StringVar(&image, "image", "", "run Claude Code from this `image`")
	cmd.Flags().StringVar(&volume, "volume", "", "keep the login in the volume with this `name` (default temper-credentials)")
	return cmd
}

func (c *cli) sandboxCleanup() *cobra.Command {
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
			return shown(c, func(removed admin.Cleaned) document {
				var d document
				for _, kind := range kinds {
					d.add("Removed", strings.TrimSuffix(task.Count(len(removed[kind]), string(kind))+": "+strings.Join(removed[kind], ", "), ": "))
				}
				return d
			})(admin.CleanSandbox(cmd.Context(), c.caller, kinds...))
		},
	}
	cmd.Flags().BoolVar(&containers, "containers", false, "remove containers that are left over (the default)")
	cmd.Flags().BoolVar(&volumes, "volumes", false, "remove the volumes, and so the login")
	cmd.Flags().BoolVar(&all, "all", false, "remove both, and the images")
	return cmd
}
