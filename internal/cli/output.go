package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"golang.org/x/sys/unix"

	"temper/internal/app/admin"
	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/coding"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/audit"
	"temper/internal/bot"
	"temper/internal/config"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/devops/specialist"
	"temper/internal/gitflow"
	"temper/internal/host"
	"temper/internal/source"
	"temper/internal/task"
)

// A result is what a command reports.
type result interface {
	record.Receipt | []record.Receipt | coding.Preview | coding.Verification | record.Diff | admin.Pruned | admin.Backup | admin.Upgrade | admin.SandboxStatus | admin.Made | admin.Cleaned | admin.Trusted | task.Event | []task.Event |
		coding.Outline | coding.SpecSummary | source.Template | []source.Template | report.Costs | admin.Prices | admin.Secret | []admin.Secret |
		admin.Account | []admin.Account | []admin.Profile | []config.Value | []string | json.RawMessage |
		admin.GitStatus | gitflow.Commit | gitflow.Branch | []gitflow.Branch | gitflow.Worktree | []gitflow.Worktree | gitflow.PullRequest | []gitflow.PullRequest |
		admin.Hosting | admin.Credentials | host.Status | admin.Registered |
		catalog.AgentList | specialist.Specialist | specialist.Routing | advise.Diagnosis | advise.Analysis | advise.ConfigCheck | advise.ConfigReview |
		advise.ChatReply | advise.ChatSession | []advise.ChatSession |
		check.LintReport | advise.FixedScan | []catalog.Tool | catalog.Survey | admin.Health | admin.Inspection |
		bot.Outcome | configs.Explanation | report.Integrity | []audit.Entry | module.Module | []module.Module | []hub.Package
}

// ownFormats is the annotation that lists the formats which one command alone has.
const ownFormats = "formats"

// noResult is the annotation of a command that reports no result. It lists the formats that mean something there.
const noResult = "no result"

// output is where a result goes, and in which format.
type output struct{ format, file string }

func (o *output) addFlags(cmd *cobra.Command) {
	for _, inner := range cmd.Commands() {
		o.addFlags(inner)
	}
	flags := cmd.Flags()
	shorthand := "f"
	if flags.ShorthandLookup(shorthand) != nil {
		shorthand = ""
	}
	flags.StringVarP(&o.format, "format", shorthand, "", "text, json, json-pretty, yaml or markdown (default text)")
	flags.StringVarP(&o.file, "output", "o", "", "write the result to this `file`")
}

// check settles the format and makes sure of the file, before any work is done.
func (o *output) check(cmd *cobra.Command) error {
	if o.file == "json" || o.file == "yaml" || o.file == "table" {
		if o.format != "" && !strings.EqualFold(o.format, o.file) {
			cause := "-o " + o.file + " is a format, and --format names another"
			return task.Invalid(cause, "for a file of that name, -o ./"+o.file)
		}
		o.format, o.file = o.file, ""
	}
	format, known := map[string]string{
		"": "text", "text": "text", "plain": "text", "txt": "text", "table": "text", "json": "json", "json-pretty": "json-pretty",
		"jsonpretty": "json-pretty", "yaml": "yaml", "yml": "yaml", "markdown": "markdown", "md": "markdown",
	}[strings.ToLower(o.format)]
	if own := strings.ToLower(o.format); slices.Contains(strings.Fields(cmd.Annotations[ownFormats]), own) {
		format = own
	} else if !known {
		return task.Invalid(fmt.Sprintf("there is no format %q", o.format), "--format text, json, json-pretty, yaml or markdown")
	}
	o.format = format
	if formats, none := cmd.Annotations[noResult]; none {
		if o.file != "" || !slices.Contains(strings.Fields(formats), format) {
			cause := cmd.CommandPath() + " has no result to format or to write"
			usable := strings.ReplaceAll(formats, " ", " or ")
			return task.Invalid(cause, "leave out --output, and any --format but "+usable)
		}
	}
	if o.file == "" {
		return nil
	}
	var err error
	switch info, missing := os.Stat(o.file); {
	case missing != nil:
		err = unix.Access(filepath.Dir(o.file), unix.W_OK)
	case info.IsDir():
		err = unix.EISDIR
	default:
		err = unix.Access(o.file, unix.W_OK)
	}
	if err != nil {
		return task.Invalid(fmt.Sprintf("cannot write to %s: %v", o.file, err), "")
	}
	return nil
}

// reportAs writes a result: the data itself for machines, and the document for people.
func reportAs[R result](c *cli, data R, doc document) error {
	c.progress.close()
	var text []byte
	var err error
	switch c.output.format {
	case "text":
		onScreen := c.output.file == ""
		text = []byte(doc.text(c.styled(c.Out) && palette(onScreen), !onScreen || !isTerminal(c.Out)))
	case "markdown":
		text = []byte(doc.markdown())
	default:
		if text, err = encode(data, c.output.format); err != nil {
			return err
		}
	}
	if c.output.file != "" {
		if err = os.WriteFile(c.output.file, text, 0o644); err == nil {
			return nil
		}
	}
	// A result that its file cannot take is not lost.
	_, writeErr := c.Out.Write(text)
	return errors.Join(err, writeErr)
}

// shown returns a function that reports what an operation returned, unless that is an error.
func shown[R result](c *cli, render func(R) document) func(R, error) error {
	return func(data R, err error) error {
		if err != nil {
			return err
		}
		return reportAs(c, data, render(data))
	}
}

func encode[R result](data R, format string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if format == "json-pretty" {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(data)
	escaped := escapeControls(text.String())
	if err != nil || format != "yaml" {
		return []byte(escaped), err
	}
	// Going through JSON gives YAML the same names in the same order.
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(escaped), &node); err != nil {
		return nil, err
	}
	unflow(&node)
	text.Reset()
	writer := yaml.NewEncoder(&text)
	writer.SetIndent(2)
	err = writer.Encode(&node)
	return text.Bytes(), err
}

// escapeControls escapes the control characters that JSON allows as they are, and a terminal would obey.
func escapeControls(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if task.IsControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func unflow(node *yaml.Node) {
	// Older parsers take a bare yes or no for a boolean.
	if node.Kind != yaml.ScalarNode || len(node.Value) > len("yes") {
		node.Style = 0
	}
	for i, child := range node.Content {
		if unflow(child); node.Kind == yaml.MappingNode && i%2 == 0 {
			child.Style = 0
		}
	}
}
