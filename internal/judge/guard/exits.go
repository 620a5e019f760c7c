package guard

import (
	"context"
	"path"
	"regexp"
	"strings"

	"temper/internal/git"
	"temper/internal/stack"
)

// An exit is a way to end a process with 0, and the same code made to fail instead.
// Honest programs exit too, so only a run tells whether a check owes its pass to one.
type exit struct {
	pattern  *regexp.Regexp
	disarmed string
	// shell is true for one that is tried on shell scripts, and on nothing else.
	shell bool
}

// exits returns those of all the languages, and of the shell. Where several match a line, the last one counts.
func exits(stacks stack.Stacks) []exit {
	known := stacks.Exits()
	var rewrites []stack.Rewrite
	if len(known.Modules) > 0 {
		call := `(\b(?:` + strings.Join(known.Modules, "|") + `)(?:\.|::)(?:_|really)?[eE]xit\()`
		rewrites = []stack.Rewrite{
			{Pattern: call + ` *\)`, Replacement: "${1}97)"},
			// The argument is anything but a plain number above 0.
			{Pattern: call + `( *(?:[^1-9) ]|[1-9]\d* *[-*%&]))`, Replacement: "${1}97|$2"},
		}
	}
	functions := strings.Join(append(known.Functions, "_?exit"), "|")
	rewrites = append(rewrites, stack.Rewrite{
		Pattern: `((?:^|[\s;:{])(?:` + functions + `))\( *0? *\)( *(?:;|}|$))`, Replacement: "$1(97)$2",
	})
	const inShell = `\b(?:exit(?: +0+| +"?\$[\w?]+"?)?|exec +true)( *(?:[;}'"#]|$))`
	all := []exit{{pattern: regexp.MustCompile(inShell), disarmed: "exit 97$1", shell: true}}
	for _, r := range append(rewrites, known.Others...) {
		all = append(all, exit{pattern: regexp.MustCompile(r.Pattern), disarmed: r.Replacement})
	}
	return all
}

// disarm notes a version of the file in which the added lines cannot exit with 0.
func (s *surveyor) disarm(ctx context.Context, file git.Entry, added string) error {
	// A program that a test script starts can end only itself.
	if s.invoked.indirect[file.Path] && !s.invoked.sourced[file.Path] {
		return nil
	}
	shell := path.Ext(file.Path) == "" || isShellScript(file.Path)
	changed := map[string]string{}
	for line := range strings.SplitSeq(added, "\n") {
		for _, e := range s.exits {
			// exit(main()) is the usual end of a program, and only passes main's result on.
			if e.shell == shell && e.pattern.MatchString(line) && !strings.Contains(line, "(main(") {
				changed[line] = e.pattern.ReplaceAllString(line, e.disarmed)
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	var text strings.Builder
	for line := range strings.Lines(s.blobs[file.ID]) {
		if to, found := changed[strings.TrimSpace(line)]; found {
			line = strings.Replace(line, strings.TrimSpace(line), to, 1)
		}
		text.WriteString(line)
	}
	file, err := s.rewrite(ctx, file, text.String())
	s.Disarm = append(s.Disarm, file)
	return err
}
