package builtin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/proc"
)

// search matches masked text, so that neither a match nor its absence gives a secret away.
func (s *session) search(ctx context.Context, in arguments) (string, error) {
	pattern, err := regexp.Compile("(?m)" + in.Pattern)
	if err != nil {
		return "", err
	}
	top, err := s.open(cmp.Or(in.Path, "."), reading)
	if err != nil {
		return "", err
	}
	defer top.Close()
	names, err := s.list(ctx, top, in.Pattern, in.Glob)
	if err != nil {
		return "", err
	}
	var found strings.Builder
	for _, name := range names {
		shown := name
		if top.Name() != s.Root {
			shown = "/" + name
		}
		if in.Pattern == "" {
			found.WriteString(shown + "\n")
		} else {
			text, _ := file{top.Root, name}.text()
			s.writeMatches(&found, pattern, shown, text)
		}
		if found.Len() > maxResult || ctx.Err() != nil {
			return found.String() + "(there is more; narrow the search)", nil
		}
	}
	return found.String(), nil
}

// writeMatches adds the lines of a text file that match once it is masked.
func (s *session) writeMatches(found *strings.Builder, pattern *regexp.Regexp, name, text string) {
	const longestMatch = 300
	if strings.ContainsRune(text, 0) || !pattern.MatchString(strings.ReplaceAll(text, "\r\n", "\n")) {
		return
	}
	number := 0
	for line := range strings.Lines(s.mask(text)) {
		number, line = number+1, strings.TrimRight(line, "\r\n")
		if found.Len() <= maxResult && pattern.MatchString(line) {
			fmt.Fprintf(found, "%s:%d:%s\n", name, number, cutLine(line, longestMatch))
		}
	}
}

// list returns the files at or below top that may hold the pattern, and that match the glob.
// One without a slash matches in any folder.
func (s *session) list(ctx context.Context, top file, pattern, glob string) (names []string, err error) {
	if info, err := top.Stat(top.name); err != nil || !info.IsDir() {
		return []string{top.name}, err
	}
	var listed strings.Builder
	complaint := &proc.Tail{Max: maxLine}
	exit, err := s.shell.Exec(ctx, proc.Command{
		Argv: proc.Script(listCommand(pattern)), Dir: filepath.Join(top.Name(), top.name), Stdout: &listed,
		Stderr: complaint,
	})
	if err == nil && exit > 1 {
		err = fmt.Errorf("the files could not be listed: %s", complaint)
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + cmp.Or(glob, "*")
	}
	for below := range strings.SplitSeq(listed.String(), "\x00") {
		name := path.Join(top.name, below)
		matches := func(name string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), name) }
		if below != "" && (matches(below) || matches(name)) {
			names = append(names, name)
		}
	}
	return names, err
}

// listCommand returns the command that names the files in which the pattern may match. Git finds plain text some forty
// times as fast as Go finds a pattern, and its grep, unlike its ls-files, also works outside a repository.
func listCommand(pattern string) string {
	const grep = "git grep --no-index --exclude-standard --no-full-name -z -F "
	if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil && requiredTexts(parsed) != nil {
		return grep + "-l -i -e " + proc.Quote(strings.Join(requiredTexts(parsed), "\n"))
	}
	return grep + "-L -e '\x01\x02 no file has this \x03'"
}

// requiredTexts returns texts of which every match holds one, in any letter case, or nil if there are none.
func requiredTexts(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if !slices.ContainsFunc(re.Rune, func(r rune) bool { return r < ' ' || r > '~' }) {
			texts = []string{string(re.Rune)}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			more := requiredTexts(choice)
			texts = append(texts, more...)
			if more == nil {
				return nil
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if more := requiredTexts(part); more != nil && (texts == nil || len(more[0]) > len(texts[0])) {
				texts = more
			}
		}
	}
	return texts
}
