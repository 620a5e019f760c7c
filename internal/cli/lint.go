package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/check"
	"temper/internal/lint"
	"temper/internal/task"
)

func (c *cli) lint() *cobra.Command {
	var request check.LintRequest
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check workflows, Terraform, Kubernetes, Dockerfiles and nine more config formats",
		Long: "Check the config files in these files and folders, or else in the current folder. An error means that\n" +
			"the file's own tool would reject it, and exits 2. Besides the usual formats there are sarif and github.",
		Example:     "  temper lint\n  temper lint deploy/ Dockerfile --no-tools\n  temper lint --format sarif -o lint.sarif",
		Annotations: map[string]string{ownFormats: "sarif github"},
		RunE: func(cmd *cobra.Command, paths []string) error {
			export := map[string]func([]lint.Finding) (string, error){"sarif": sarif, "github": annotations}[c.output.format]
			if export != nil {
				c.output.format = "text"
			}
			request.Paths = paths
			linted, err := check.Lint(cmd.Context(), c.caller, request)
			if err != nil {
				return err
			}
			if len(linted.Errors()) > 0 {
				c.exit = exitInvalid
			}
			d := lintDocument(linted, c.output.format == "text")
			if export != nil {
				if d.raw.body, err = export(linted.Findings); err != nil {
					return err
				}
				d.raw.language = "text"
			}
			return reportAs(c, linted, d)
		},
	}
	cmd.Flags().BoolVar(&request.NoTools, "no-tools", false, "use only the built-in checks, and not terraform, helm and the like")
	cmd.Flags().StringVar(&request.As, "as", "", "take the files to be of this `format`, such as kubernetes")
	return cmd
}

// lintDocument gives findings as lines that an editor can follow, or else as a table.
func lintDocument(r check.LintReport, asLines bool) document {
	errors := len(r.Errors())
	d := document{title: fmt.Sprintf("%s checked: %s, %s", task.Count(len(r.Files), "config file"), task.Count(errors, "error"), task.Count(len(r.Findings)-errors, "warning"))}
	for _, check := range r.Tools {
		if check.Ran > 0 {
			d.add("Also ran", check.Tool+" on "+task.Count(check.Ran, "file"))
		}
	}
	for _, check := range r.Tools {
		if check.Skipped > 0 {
			d.add("Not run", fmt.Sprintf("%s on %s: %s", check.Tool, task.Count(check.Skipped, "file"), check.Reason))
		}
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
		d.table = table
		return d
	}
	return document{raw: block{body: lines.String() + "\n" + d.text(false, true)}}
}
