package mcp

import (
	"context"

	"temper/internal/app"
	"temper/internal/app/check"
	"temper/internal/app/coding"
)

type linting struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Files and folders of the project. With none, the server's folder is checked."`
	As    string   `json:"as,omitempty" jsonschema:"The format of the named files, such as kubernetes, where their names do not tell."`
}

type verifying struct {
	Ref  string `json:"ref,omitempty" jsonschema:"The branch or commit to judge. With none, the files as they are now."`
	Base string `json:"base,omitempty" jsonschema:"The change is measured from where it forked from this. With none, the default branch."`
}

type scanning struct {
	Paths    []string `json:"paths,omitempty" jsonschema:"Files and folders of the project. With none, all of it."`
	Security bool     `json:"security,omitempty" jsonschema:"Scan for secrets and unsafe code."`
	Deps     bool     `json:"deps,omitempty" jsonschema:"Scan for vulnerable dependencies."`
	IaC      bool     `json:"iac,omitempty" jsonschema:"Scan infrastructure, containers, workflows and scripts."`
	Offline  bool     `json:"offline,omitempty" jsonschema:"Leave out the scanners that fetch advisories or rules."`
}

func (s server) addChecks() {
	add(s, "lint", "Check config files: workflows, Terraform, Kubernetes, Helm, Dockerfiles, Compose and more. A finding of severity error means that the file's own tool would reject it.",
		reads, func(ctx context.Context, a *app.App, in linting) (check.LintReport, error) {
			paths, err := inside(ctx, a, in.Paths...)
			if err != nil {
				return check.LintReport{}, err
			}
			root, err := a.Root(ctx)
			if err != nil {
				return check.LintReport{}, err
			}
			return a.Lint(ctx, check.LintRequest{Paths: paths, As: in.As, Within: root})
		})
	add(s, "verify", "Judge a change by running the project's checks in a clean copy, also with the original tests. Only verified: true means that it holds; else reason and findings say what to mend. No file is changed.",
		runs, func(ctx context.Context, a *app.App, in verifying) (coding.Verification, error) {
			return a.Verify(ctx, coding.VerifyRequest{CheckOptions: s.work.CheckOptions, Ref: in.Ref, Base: in.Base})
		})
	add(s, "scan", "Look for secrets, vulnerable dependencies and unsafe configuration; with no kind chosen, for all three. The report names the scanners that did not run.",
		runs, func(ctx context.Context, a *app.App, in scanning) (check.ScanReport, error) {
			return a.Scan(ctx, check.ScanRequest{Paths: in.Paths, Security: in.Security, Deps: in.Deps, IaC: in.IaC, Offline: in.Offline})
		})
}
