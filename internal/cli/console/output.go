package console

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"temper/internal/task"
)

// OwnFormats is the annotation that lists the formats which one command alone has.
const OwnFormats = "formats"

// NoResult is the annotation of a command that reports no result. It lists the formats that mean something there.
const NoResult = "no result"

// Output is where a result goes, and in which format.
type Output struct{ Format, File string }

// AddFlags gives a command, and all within it, --format and --output.
func (o *Output) AddFlags(cmd *cobra.Command) {
	for _, inner := range cmd.Commands() {
		o.AddFlags(inner)
	}
	flags := cmd.Flags()
	shorthand := "f"
	if flags.ShorthandLookup(shorthand) != nil {
		shorthand = ""
	}
	flags.StringVarP(&o.Format, "format", shorthand, "", "text, json, json-pretty, yaml or markdown (default text)")
	flags.StringVarP(&o.File, "output", "o", "", "write the result to this `file`")
}

// Check settles the format and makes sure of the file, before any work is done.
func (o *Output) Check(cmd *cobra.Command) error {
	if o.File == "json" || o.File == "yaml" || o.File == "table" {
		if o.Format != "" && !strings.EqualFold(o.Format, o.File) {
			cause := "-o " + o.File + " is a format, and --format names another"
			return task.Invalid(cause, "for a file of that name, -o ./"+o.File)
		}
		o.Format, o.File = o.File, ""
	}
	format, known := map[string]string{
		"": "text", "text": "text", "plain": "text", "txt": "text", "table": "text", "json": "json",
		"json-pretty": "json-pretty",
		"jsonpretty":  "json-pretty", "yaml": "yaml", "yml": "yaml", "markdown": "markdown", "md": "markdown",
	}[strings.ToLower(o.Format)]
	if own := strings.ToLower(o.Format); slices.Contains(strings.Fields(cmd.Annotations[OwnFormats]), own) {
		format = own
	} else if !known {
		return task.Invalid(fmt.Sprintf("there is no format %q", o.Format),
			"--format text, json, json-pretty, yaml or markdown")
	}
	o.Format = format
	if formats, none := cmd.Annotations[NoResult]; none {
		if o.File != "" || !slices.Contains(strings.Fields(formats), format) {
			cause := cmd.CommandPath() + " has no result to format or to write"
			usable := strings.ReplaceAll(formats, " ", " or ")
			return task.Invalid(cause, "leave out --output, and any --format but "+usable)
		}
	}
	if o.File == "" {
		return nil
	}
	var err error
	switch info, missing := os.Stat(o.File); {
	case missing != nil:
		err = unix.Access(filepath.Dir(o.File), unix.W_OK)
	case info.IsDir():
		err = unix.EISDIR
	default:
		err = unix.Access(o.File, unix.W_OK)
	}
	if err != nil {
		return task.Invalid(fmt.Sprintf("cannot write to %s: %v", o.File, err), "")
	}
	return nil
}

// IsDefault reports whether the result goes to standard output as text.
func (o *Output) IsDefault() bool { return *o == Output{Format: "text"} }
