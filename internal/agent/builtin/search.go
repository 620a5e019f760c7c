package builtin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"

	"temper/internal/agent/browse"
	"temper/internal/proc"
)

func (s *session) search(ctx context.Context, in arguments) (string, error) {
	if _, err := in.Compile(); err != nil {
		return "", err
	}
	top, err := s.open(cmp.Or(in.Path, "."), reading)
	if err != nil {
		return "", err
	}
	defer top.Close()
	names, err := s.list(ctx, top, in.Arguments)
	if err != nil {
		return "", err
	}
	if top.Name() != s.Root {
		for i := range names {
			names[i] = "/" + names[i]
		}
	}
	textOf := func(name string) string {
		text, _ := file{top.Root, strings.TrimPrefix(name, "/")}.text() // One that cannot be read has no match.
		return text
	}
	return browse.Search(ctx, in.Arguments, names, textOf, func(_, text string) string { return s.mask(text) })
}

// list returns the files at or below top that may hold the pattern, and that match the glob.
func (s *session) list(ctx context.Context, top file, in browse.Arguments) (names []string, err error) {
	if info, err := top.Stat(top.name); err != nil || !info.IsDir() {
		return []string{top.name}, err
	}
	var listed strings.Builder
	complaint := &proc.Tail{Max: maxLine}
	exit, err := s.shell.Exec(ctx, proc.Command{
		Argv: proc.Script(listCommand(in.Pattern)), Dir: filepath.Join(top.Name(), top.name), Stdout: &listed,
		Stderr: complaint,
	})
	if err == nil && exit > 1 {
		err = fmt.Errorf("the files could not be listed: %s", complaint)
	}
	for below := range strings.SplitSeq(listed.String(), "\x00") {
		name := path.Join(top.name, below)
		if below != "" && in.Fits(name, below) {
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
