// Package checkcmd has the commands that look for faults in a project: lint, scan, check and review.
package checkcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/check"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/lint"
	"temper/internal/task"
)

// Lint returns the command temper lint.
func Lint(con *console.Console, sess *session.Session) *cobra.Command {
	var request check.LintRequest
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check workflows, Terraform, Kubernetes, Dockerfiles and other config files",
		Long: `Check the config files in these files and folders, or else in the current folder. An error means that
the file's own tool would reject it, and exits 2. Besides the usual formats there are sarif and github.

To leave things out, set exclude and disable under [lint] in temper.toml, or put the comment
"temper:ignore RULE REASON" on or above a line.`,
		Example: "  temper lint\n  temper lint deploy/ Dockerfile --no-tools\n" +
			"  temper lint --new-since origin/main\n  temper lint --format sarif -o lint.sarif",
		Annotations: map[string]string{console.OwnFormats: "sarif github"},
		RunE: func(cmd *cobra.Command, paths []string) error {
			export := map[string]func([]lint.Finding) (string, error){
				"sarif": sarif, "github": annotations,
			}[con.Output.Format]
			if export != nil {
				con.Output.Format = "text"
			}
			request.Paths = paths
			linted, err := check.Lint(cmd.Context(), sess.Caller, request)
			if err != nil {
				return err
			}
			if len(linted.Errors()) > 0 {
				con.Exit = exit.Invalid
			}
			d := lintDocument(linted, con.Output.Format == "text")
			if export != nil {
				d.Raw.Body, err = export(linted.Findings)
				if err != nil {
					return err
				}
				d.Raw.Language = "text"
			}
			return con.Report(linted, d)
		},
	}
	cmd.Flags().BoolVar(&request.NoTools, "no-tools", false,
		"use only the built-in checks, and not terraform, helm and the like")
	cmd.Flags().StringVar(&request.As, "as", "", "take the files to be of this `format`, such as kubernetes")
	cmd.Flags().StringVar(&request.NewSince, "new-since", "",
		"report only what was not there when this branch left `REF`")
	return cmd
}

// lintDocument gives findings as lines that an editor can follow, or else as a table.
func lintDocument(r check.LintReport, asLines bool) layout.Document {
	errors := len(r.Errors())
	d := layout.Document{
		Title: fmt.Sprintf("%s checked: %s, %s", task.Count(len(r.Files), "config file"), task.Count(errors, "error"),
			task.Count(len(r.Findings)-errors, "warning")),
	}
	for _, check := range r.Tools {
		if check.Ran > 0 {
			d.Add("Also ran", check.Tool+" on "+task.Count(check.Ran, "file"))
		}
	}
	for _, check := range r.Tools {
		if check.Skipped > 0 {
			d.Add("Not run", fmt.Sprintf("%s on %s: %s", check.Tool, task.Count(check.Skipped, "file"), check.Reason))
		}
	}
	if len(r.Excluded) > 0 {
		d.Add("Excluded", task.Some(r.Excluded, 5)+", by the settings")
	}
	if len(r.Ignored) > 0 {
		d.Add("Ignored", task.Count(len(r.Ignored), "finding")+", by comments")
	}
	if r.Old > 0 {
		d.Add("Not new", task.Count(r.Old, "finding"))
	}
	if len(r.Findings) == 0 {
		return d
	}
	var lines strings.Builder
	table := [][]string{{"FILE", "LINE", "SEVERITY", "RULE", "MESSAGE", "HINT"}}
	for _, f := range r.Findings {
		table = append(table, []string{f.Path, fmt.Sprint(f.Line), string(f.Severity), f.Rule, f.Message, f.Hint})
		lines.WriteString(f.String() + "\n")
	}
	if !asLines {
		d.Table = table
		return d
	}
	return layout.Raw(lines.String() + "\n" + d.Text(false, true))
}
