// Temper gives a job to an AI agent and hands back work that it has checked itself.
package main

import (
	"os"

	"temper/internal/app/scope"
	"temper/internal/attach"
	"temper/internal/cli"
	"temper/internal/cli/console"
	"temper/internal/forge"
	"temper/internal/forge/gitea"
	"temper/internal/forge/github"
	"temper/internal/headroom"
	"temper/internal/hideenv"
	"temper/internal/lint/formats"
	"temper/internal/llm/services"
	"temper/internal/proc"
	"temper/internal/safewrite"
	"temper/internal/sandbox"
	"temper/internal/scan/scanners"
	"temper/internal/stack/stacks"
)

func main() {
	hideenv.Restore()
	headroom.Release()
	proc.SuperviseIfAsked()
	attach.DeputiseIfAsked()
	sandbox.ServeIfAsked()
	safewrite.RecoverIfAsked()
	parts := scope.Parts{
		Services: services.All(), Formats: formats.All(), Scanners: scanners.All(), Stacks: stacks.All(),
		Forges: forge.Forges{gitea.Forge{}, github.Forge{}},
	}
	os.Exit(cli.Main(os.Args[1:], os.Environ(), console.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, parts))
}
