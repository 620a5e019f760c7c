package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/devops/impact"
	"temper/internal/lazy"
	"temper/internal/task"
	"temper/internal/textfile"
)

// fileLike matches an argument that is meant as a file's name, and not as the text itself.
var fileLike = lazy.Regexp(`^[\w~./-]*[./][\w.-]+$`)

// source opens what a command is to read: a file, the arguments themselves, or standard input.
func (c *cli) source(ctx context.Context, args []string, file, example string) (_ io.ReadCloser, name string, _ error) {
	text := strings.Join(args, " ")
	if _, missing := os.Stat(text); file != "" && text != "" {
		return nil, "", task.Invalid("there is both --file and an argument", "leave one of them out")
	} else if missing == nil || text == "-" || fileLike().MatchString(text) {
		file = text
	}
	opened := c.In
	switch name = cmp.Or(file, "-"); {
	case name != "-":
		var err error
		if opened, err = os.Open(name); err != nil {
			return nil, "", unreadable(name, err)
		}
	case file == "" && text != "":
		return io.NopCloser(strings.NewReader(text)), "the argument", nil
	case file == "" && isTerminal(c.In):
		return nil, "", task.Invalid("there is nothing to read", example)
	default:
		name = "standard input"
	}
	// A read that waits on a pipe cannot be interrupted, but one from this can.
	from, to := io.Pipe()
	stop := context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		defer opened.Close()
		_, err := io.CopyBuffer(to, struct{ io.Reader }{opened}, make([]byte, 256<<10))
		to.CloseWithError(unreadable(name, err))
	}()
	return from, name, nil
}

func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return task.Invalid(fmt.Sprintf("cannot read %s: %v", name, failure.Err), "")
	}
	return err
}

// wrap breaks long lines for people to read, and only at spaces: a flag or an address stays whole.
func wrap(text string) string {
	const width = 110
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		column := 0
		for word := range strings.SplitSeq(line, " ") {
			if column > 0 && column+len(word) >= width {
				out.WriteByte('\n')
				column = 0
			} else if column > 0 || word == "" {
				out.WriteByte(' ')
			}
			out.WriteString(word)
			column += len(word) + min(column, 1)
		}
	}
	return out.String()
}

func bullets(items []string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString("- " + indent(wrap(item), 2) + "\n")
	}
	return text.String()
}

func percent(confidence float64) string { return fmt.Sprintf("%.0f%%", 100*confidence) }

func (c *cli) debugCommand() *cobra.Command {
	const example = "gh run view --log-failed | temper debug ci"
	var request advise.DebugRequest
	var file string
	cmd := &cobra.Command{
		Use: "ci [LOG|FILE]", Short: "Find out why a CI job failed, from its log",
		Long: `Find out why a CI job failed, from its log.

The log may be of any size: the model gets at most 12 KB of its most telling lines. The fixes that it
suggests have not been tried. To have one made and checked, use temper run.`,
		Example: "  " + example + "\n  temper debug ci --file build.log\n  temper debug ci \"ERROR: tsc failed with exit code 1\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			log, _, err := c.source(cmd.Context(), args, file, example)
			if err != nil {
				return err
			}
			defer log.Close()
			if request.From = log; request.NoModel {
				p, err := c.projectOfferingTrust(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, func(d advise.Diagnosis) document { return document{raw: block{body: d.Excerpt}} })(advise.DebugCI(cmd.Context(), p, request))
			}
			p, err := c.projectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, diagnosisDocument)(advise.DebugCI(cmd.Context(), p, request))
		},
	}
	cmd.Flags().StringVar(&file, "file", "", "read the log from this `file`")
	cmd.Flags().BoolVar(&request.NoModel, "no-model", false, "show the lines that a model would get, and ask none")
	addProvider(cmd.Flags(), &c.caller.Provider)
	excludes(cmd.Flags(), "no-model", providerFlags()...)
	return group("debug", "Find out why a CI job failed", cmd)
}

func diagnosisDocument(r advise.Diagnosis) document {
	d := document{title: wrap(r.Summary), colour: bold}
	d.add("Kind", r.ErrorType)
	d.add("Cause", wrap(r.RootCause))
	d.add("Files", r.AffectedFiles...)
	d.add("Confidence", percent(r.Confidence)+", by the model's own account")
	var fixes strings.Builder
	for n, fix := range r.SuggestedFixes {
		fmt.Fprintf(&fixes, "%d. %s (%s)\n", n+1, indent(wrap(fix.Description), 3), percent(fix.Confidence))
		if fix.File != "" {
			fixes.WriteString("   in " + fix.File + "\n")
		}
		if fix.Command != "" {
			fixes.WriteString("   $ " + indent(fix.Command, 5) + "\n")
		}
	}
	d.quote("Fixes, not tried", "", fixes.String())
	return d
}

// addFailOn adds the flag that says from which level up a command fails.
func addFailOn(flags *pflag.FlagSet, least *string, usage string) {
	flags.Func("fail-on", usage, func(level string) error {
		if *least = strings.ToLower(level); check.SeverityRank(*least) < check.SeverityRank("high") && *least != "never" {
			return errors.New("it must be high, critical or never")
		}
		return nil
	})
}

// gravityExit returns the exit code for a severity or a risk, where that is at the least level or above it.
func gravityExit(level, least string) int {
	if least == "never" || check.SeverityRank(level) < check.SeverityRank(least) {
		return exitOK
	}
	return map[bool]int{true: exitCritical, false: exitHigh}[level == "critical"]
}

func (c *cli) analyze() *cobra.Command {
	const example = "terraform plan | temper analyze diff"
	var request advise.AnalysisRequest
	var file, before, after string
	least := "never"
	cmd := &cobra.Command{
		Use: "diff [DIFF|FILE]", Short: "Count what a plan or a diff would change, and weigh its risk",
		Long: `Count what a plan or a diff would change, and weigh its risk.

It reads Terraform and OpenTofu plans as text or JSON, kubectl diff, helm diff and unified diffs. Temper
does the counting; the model explains, and cannot lower the risk. For a task's own change, see temper diff.`,
		Example: "  " + example + "\n  temper analyze diff --file plan.diff --fail-on high\n  git diff main | temper analyze diff --no-model",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if before != "" {
				request.Before, err = textfile.Read(before, 1)
				if err != nil {
					return err
				}
				request.After, err = textfile.Read(after, 1)
			}
			if err == nil && (before == "" || file != "" || len(args) > 0) {
				request.Diff, err = c.readAll(cmd.Context(), args, file, example, advise.MaxDiffMegabytes)
			}
			if err != nil {
				return err
			}
			p, err := c.projectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			analysis, err := advise.AnalyzeDiff(cmd.Context(), p, request)
			c.exit = gravityExit(string(analysis.Risk), least)
			return shown(c, analysisDocument)(analysis, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "read the plan or diff from this `file`")
	flags.StringVar(&before, "before", "", "compare this `file` with the one of --after")
	flags.StringVar(&after, "after", "", "the `file` as it is to be")
	needs(flags, []string{"before"}, "after")
	needs(flags, []string{"after"}, "before")
	flags.BoolVar(&request.NoModel, "no-model", false, "only count, and ask no model")
	addFailOn(flags, &least, "exit 6 or 7 at this `risk` or above: high, critical or never (default never)")
	addProvider(flags, &c.caller.Provider)
	excludes(flags, "no-model", providerFlags()...)
	return group("analyze", "Weigh the risk of a Terraform plan or a diff", cmd)
}

// readAll returns the whole text of a source.
func (c *cli) readAll(ctx context.Context, args []string, file, example string, megabytes int) (string, error) {
	from, name, err := c.source(ctx, args, file, example)
	if err != nil {
		return "", err
	}
	defer from.Close()
	text, err := textfile.Decode(name, from, megabytes)
	if err != nil {
		return "", task.Invalid(err.Error(), "")
	}
	return text, nil
}

func analysisDocument(r advise.Analysis) document {
	const mostListed = 50
	d := document{title: strings.ToUpper(string(r.Risk)) + " risk: " + r.Counts.String(), colour: map[impact.Risk]colour{impact.Low: green, impact.Medium: yellow, impact.High: red, impact.Critical: red}[r.Risk]}
	if r.Format == impact.Unknown {
		d.title = strings.ToUpper(string(r.Risk)) + " risk, on the model's word alone: Temper could count nothing in this"
	} else if r.Risk != r.Floor {
		d.add("Risk", "the model raised it from "+string(r.Floor))
	}
	if r.Summary != r.Counts.String() {
		d.add("Summary", wrap(r.Summary))
	}
	if r.Cost.Details != "" {
		d.add("Cost", wrap(r.Cost.Direction+": "+r.Cost.Details))
	}
	d.add("Rollback", r.Rollback)
	if r.Confidence > 0 && len(r.Changes) > 0 {
		d.add("Confidence", percent(r.Confidence)+", by the model's own account")
	}
	for n, change := range r.Changes {
		if n == 0 {
			d.table = [][]string{{"ACTION", "RESOURCE"}}
		} else if n == mostListed {
			d.table = append(d.table, []string{"", fmt.Sprintf("and %d more, which --format json lists", len(r.Changes)-n)})
			break
		}
		d.table = append(d.table, []string{string(change.Action), task.Headline(change.Resource, 200) + strings.TrimSuffix(", forced by "+change.Attribute, ", forced by ")})
	}
	d.quote("Risks", "", bullets(r.Factors))
	d.quote("Security", "", bullets(r.Security))
	d.quote("Advice", "", bullets(r.Recommendations))
	return d
}
