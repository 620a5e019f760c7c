package mcp

import (
	"context"

	"temper/internal/app/check"
	"temper/internal/app/coding"
	"temper/internal/app/scope"
)

type lintInput struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Files and folders of the project, or else the server's folder."`
	As    string   `json:"as,omitempty" jsonschema:"The files' format, such as kubernetes, where names do not tell."`
}

type verifyInput struct {
	Ref  string `json:"ref,omitempty" jsonschema:"The branch or commit to judge. With none, the files as they are now."`
	Base string `json:"base,omitempty" jsonschema:"Judge the change since it forked from this, or the default branch."`
}

type scanInput struct {
	Paths    []string `json:"paths,omitempty" jsonschema:"Files and folders of the project. With none, all of it."`
	Security bool     `json:"security,omitempty" jsonschema:"Scan for secrets and unsafe code."`
	Deps     bool     `json:"deps,omitempty" jsonschema:"Scan for vulnerable dependencies."`
	IaC      bool     `json:"iac,omitempty" jsonschema:"Scan infrastructure, containers, workflows and scripts."`
	Offline  bool     `json:"offline,omitempty" jsonschema:"Leave out the scanners that fetch advisories or rules."`
}

func (s server) addCheckTools() {
	addTool(s, tool{
		name: "lint",
		description: "Check config files: workflows, Terraform, Kubernetes, Helm, Dockerfiles, Compose and more. " +
			"A finding of severity error means that the file's own tool would reject it.",
		readOnly: true,
	}, lint)
	addTool(s, tool{
		name: "verify",
		description: "Judge a change by running the project's checks in a clean copy, also with the original tests. " +
			"Only verified: true means that it holds; else reason and findings say what to mend. No file is changed.",
	}, s.verify)
	addTool(s, tool{
		name: "scan",
		description: "Look for secrets, vulnerable dependencies and unsafe configuration; with no kind chosen, " +
			"for all three. The report names the scanners that did not run.",
	}, scan)
}

func lint(ctx context.Context, u *scope.User, in lintInput) (check.LintReport, error) {
	paths, err := resolvePaths(u, in.Paths...)
	if err != nil {
		return check.LintReport{}, err
	}
	return check.Lint(ctx, u.Caller, check.LintRequest{Paths: paths, As: in.As, Within: u.Checkout.Root})
}

func (s server) verify(ctx context.Context, u *scope.User, in verifyInput) (coding.Verification, error) {
	return coding.Verify(ctx, u, coding.VerifyRequest{CheckOptions: s.work.CheckOptions, Ref: in.Ref, Base: in.Base})
}

func scan(ctx context.Context, u *scope.User, in scanInput) (check.ScanReport, error) {
	p, err := u.Project(ctx, scope.Source{})
	if err != nil {
		return check.ScanReport{}, err
	}
	return check.Scan(ctx, p, check.ScanRequest{
		Paths: in.Paths, Security: in.Security, Deps: in.Deps, IaC: in.IaC, Offline: in.Offline,
	})
}
