// Manual writes what is made from the tree of commands: the command reference, man pages and shell completions.
//
//	go run ./packaging/manual                 docs/commands.md
//	go run ./packaging/manual -share FOLDER   the rest, laid out as under /usr/local/share
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"temper/internal/cli"
)

func main() {
	share := flag.String("share", "", "write man pages and completions into this `folder`")
	version := flag.String("version", "", "the version that the man pages name")
	flag.Parse()
	var err error
	if *share != "" {
		err = writeShare(cli.Tree(), *share, *version)
	} else {
		err = os.WriteFile("docs/commands.md", []byte(reference(cli.Tree())), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func writeShare(root *cobra.Command, dir, version string) error {
	var errs []error
	folder := func(name string) string {
		errs = append(errs, os.MkdirAll(filepath.Join(dir, name), 0o755))
		return filepath.Join(dir, name)
	}
	root.DisableAutoGenTag = true
	written := errors.Join(
		root.GenBashCompletionFileV2(folder("bash-completion/completions")+"/temper", true),
		root.GenZshCompletionFile(folder("zsh/site-functions")+"/_temper"),
		root.GenFishCompletionFile(folder("fish/vendor_completions.d")+"/temper.fish", true),
		doc.GenManTree(root, &doc.GenManHeader{
			Section: "1", Source: strings.TrimSpace("Temper " + version), Manual: "Temper Manual",
		}, folder("man/man1")),
	)
	return errors.Join(append(errs, written)...)
}

func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(
		"# Commands\n\n`make reference` writes this page from the code. `temper help COMMAND` and `man " +
			"temper-COMMAND` say the same.\n")
	common := pflag.NewFlagSet("", pflag.ContinueOnError)
	common.AddFlagSet(root.PersistentFlags())
	list, _, _ := root.Find([]string{"list"})
	common.AddFlag(list.Flag("format"))
	common.AddFlag(list.Flag("output"))
	page.WriteString("\nEvery command takes these flags:\n" + flagTable(common, nil))
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&page, cmd, common)
			}
		}
	}
	return page.String()
}

func describe(page *strings.Builder, cmd *cobra.Command, common *pflag.FlagSet) {
	if cmd.Hidden {
		return
	}
	text := strings.TrimSpace(cmd.Long)
	if text == "" {
		text = cmd.Short + "."
	}
	fmt.Fprintf(page, "\n### `%s %s`\n\n%s\n", cmd.Parent().CommandPath(), cmd.Use, prose(text))
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(page, "\nAlso called `%s`.\n", strings.Join(cmd.Aliases, "`, `"))
	}
	if cmd.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
	page.WriteString(flagTable(cmd.NonInheritedFlags(), common))
	for _, inner := range cmd.Commands() {
		describe(page, inner, common)
	}
}

// flagTable leaves out the flags that are as in common.
func flagTable(flags, common *pflag.FlagSet) string {
	var rows strings.Builder
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Deprecated != "" {
			return
		} else if common != nil {
			if usual := common.Lookup(f.Name); usual != nil &&
				usual.Usage == f.Usage && usual.Shorthand == f.Shorthand {
				return
			}
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		// The library knows which defaults are worth a word.
		one := pflag.NewFlagSet("", pflag.ContinueOnError)
		one.AddFlag(f)
		_, rest, _ := strings.Cut(one.FlagUsages(), usage)
		fmt.Fprintf(&rows, "| `%s` | %s |\n", name,
			strings.NewReplacer("|", `\|`, "\n", " ").Replace(prose(usage+strings.TrimRight(rest, "\n"))))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows.String()
}

// prose keeps what Markdown would take for markup.
func prose(text string) string { return strings.NewReplacer("<", `\<`, "*", `\*`).Replace(text) }
