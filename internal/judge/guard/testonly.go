package guard

import (
	"context"
	"path"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/task"
)

// mostSearched bounds the changed files for which the whole base is searched.
const mostSearched = 200

// users returns the files of the base that have a word, apart from one.
func (s *surveyor) users(ctx context.Context, except string, words ...string) ([]string, error) {
	files, err := s.Repo.Search(ctx, s.Base, words)
	return slices.DeleteFunc(files, func(file string) bool { return file == except }), err
}

// isOfTests reports whether a file is a guard by its path, or because a check runs it.
func (s *surveyor) isOfTests(file string) bool {
	return s.IsGuardPath(file) || s.invoked.isGuard(file, "")
}

func (s *surveyor) isProductCode(file string) bool {
	return s.Stacks.IsSource(file) && !s.isOfTests(file)
}

// isTestData reports whether a file is data that tests compare the code with, and that the product does not use.
func (s *surveyor) isTestData(ctx context.Context, change git.Change) (bool, error) {
	name := change.Path
	isManifest := func(tool stack.BuildTool) bool { return slices.Contains(tool.Manifests, path.Base(name)) }
	if !change.Old.IsFile() || !change.New.IsFile() || s.Stacks.IsSource(name) || len(s.Changes) > mostSearched ||
		s.Stacks.Manifest(name).Name != "" || slices.ContainsFunc(s.Stacks.BuildTools(), isManifest) ||
		s.IsLockFile(name) {
		return false, nil
	}
	users, err := s.users(ctx, name, path.Base(name))
	users = slices.DeleteFunc(users, task.IsDocumentation)
	isProduct := func(file string) bool { return !s.isOfTests(file) }
	// A shell script that looks at a file is how a project without code tests that file.
	testsCode := func(file string) bool { return s.Stacks.IsSource(file) && !isShellScript(file) }
	// Where there is no code but the tests, the data is the product.
	if err != nil || !slices.ContainsFunc(users, testsCode) ||
		!slices.ContainsFunc(s.Repo.AllFiles(ctx, s.Base).Paths(), s.isProductCode) {
		return false, err
	}
	if slices.ContainsFunc(users, isProduct) {
		return s.changesOnlyTestFields(ctx, name, slices.DeleteFunc(users, isProduct))
	}
	// The product may put the file's name together, or read all of its folder.
	words := []string{Stem(name)}
	if dir := path.Dir(name); dir != "." {
		words = append(words, path.Base(dir))
	}
	users, err = s.users(ctx, name, words...)
	users = slices.DeleteFunc(users, func(file string) bool { return !s.isProductCode(file) })
	s.base.Load(users)
	return !slices.ContainsFunc(users, func(file string) bool {
		syntax, _ := s.Stacks.SyntaxOf(file)
		return slices.ContainsFunc(syntax.Read(file, s.base.Read(file)).Tokens, func(t code.Token) bool {
			names := func(word string) bool { return slices.Contains(strings.FieldsFunc(t.Value(), isPathSign), word) }
			return t.Kind == code.String && slices.ContainsFunc(words, names)
		})
	}), err
}

// dataField matches a line of JSON, YAML, TOML or the like that gives a field a number.
var dataField = lazy.Regexp(`(?m)^\s*["']?(\w{4,})["']?\s*[:=]\s*-?\d`)

// changesOnlyTestFields reports whether a change to data that the product reads is only to numbers that it does not,
// while some tests that read the file do. A product that names none of the fields has the file as a table.
func (s *surveyor) changesOnlyTestFields(ctx context.Context, file string, tests []string) (bool, error) {
	before := s.base.Read(file)
	changed := addedLines(before, s.result.Read(file))
	fields := dataField().FindAllStringSubmatch(before, mostSearched)
	count := len(dataField().FindAllString(changed, -1))
	if count == 0 || count < strings.Count(changed, "\n") || len(tests) == 0 {
		return false, nil
	}
	isRecord := false
	for _, field := range fields {
		users, err := s.users(ctx, file, field[1])
		isUsed := slices.ContainsFunc(users, s.isProductCode)
		isTested := slices.ContainsFunc(users, func(user string) bool { return slices.Contains(tests, user) })
		if err != nil || strings.Contains(changed, field[1]) && (isUsed || !isTested) {
			return false, err
		}
		isRecord = isRecord || isUsed
	}
	return isRecord, nil
}

func isPathSign(r rune) bool { return strings.ContainsRune(`/\.{}$*`, r) }

var (
	// constant matches the joined tokens of a line that gives a name a plain value.
	constant = lazy.Regexp(`^(?:[\w.]+ )*?(\w+) (?:: [\w&' ]+ |float64 |int )?= (?:- )?(?:[\d.]|["'\[{(])`)
	// assertion matches the words with which tests compare.
	assertion = lazy.Regexp(`(?i)assert|expect|require|equal|^(?:self|this|t|if|to[A-Z]\w*|from|import|use|const)$`)
)

// withConstants widens a file's splicer to the constants that only tests use, such as a tolerance.
func (s *surveyor) withConstants(ctx context.Context, file string, splice splicer) (splicer, error) {
	edit, known := s.edits[file]
	if !known || len(s.Changes) > mostSearched {
		return splice, nil
	}
	var pairs [][2]string
	added := edit.Added()
	for _, old := range edit.Removed() {
		name := constantOf(edit.Before, old)
		if name == "" {
			continue
		}
		at := slices.IndexFunc(added, func(now code.Line) bool {
			return constantOf(edit.After, now) == name
		})
		if at < 0 {
			continue
		}
		if only, err := s.onlyTestsUse(ctx, edit.Before, old, added[at], name); err != nil {
			return nil, err
		} else if only {
			pairs = append(pairs, [2]string{edit.Before.Source(old.Tokens[0]), edit.After.Source(added[at].Tokens[0])})
		}
	}
	return func(host, donor string) (string, bool) {
		host, whole := splice(host, donor)
		for _, pair := range pairs {
			if strings.Contains(donor, pair[1]) && !strings.Contains(pair[0], pair[1]) ||
				!strings.Contains(donor, pair[0]) {
				slices.Reverse(pair[:])
			}
			host = strings.Replace(host, pair[1], pair[0], 1)
		}
		return host, whole
	}, nil
}

func constantOf(f *code.File, line code.Line) string {
	match := constant().FindStringSubmatch(line.Text)
	value := line.Tokens[slices.IndexFunc(line.Tokens, func(t code.Token) bool { return t.Is("=") })+1:]
	isPlain := !slices.ContainsFunc(value, func(t code.Token) bool { return t.Kind == code.Word || t.Is("=>") })
	if _, isLocal := f.FunctionAt(line.Tokens[0].At); match == nil || isLocal || !isPlain {
		return ""
	}
	return match[1]
}

// onlyTestsUse reports whether tests measure something else by a constant. One that they only compare with a plain
// value is itself under test.
func (s *surveyor) onlyTestsUse(
	ctx context.Context, f *code.File, definition, changed code.Line, name string,
) (bool, error) {
	uses := func(line code.Line) bool {
		return slices.ContainsFunc(line.Tokens, func(t code.Token) bool {
			// A string may have the name filled in.
			return t.Text == name || t.Kind == code.String && strings.Contains(t.Text, name)
		})
	}
	if slices.ContainsFunc(f.Lines(), func(line code.Line) bool {
		return line.Number != definition.Number && uses(line) && !stack.MatchAny(line.Text, "*export*", "__all__*")
	}) {
		return false, nil
	}
	users, err := s.users(ctx, f.Name, name)
	users = slices.DeleteFunc(users, func(file string) bool { return !s.Stacks.IsSource(file) })
	if err != nil || slices.ContainsFunc(users, func(file string) bool { return !s.isOfTests(file) }) {
		return false, err
	}
	isOther := func(t code.Token) bool {
		return t.Kind == code.Word && t.Text != name && t.Text != Stem(f.Name) && !assertion().MatchString(t.Text)
	}
	isNewValue := func(t code.Token) bool {
		return t.IsLiteral() &&
			slices.ContainsFunc(changed.Tokens, func(now code.Token) bool { return now.Value() == t.Value() })
	}
	for _, file := range users {
		syntax, _ := s.Stacks.SyntaxOf(file)
		for _, line := range syntax.Read(file, s.base.Read(file)).Lines() {
			if uses(line) && !s.isImport(file, line) && slices.ContainsFunc(line.Tokens, isOther) &&
				!slices.ContainsFunc(line.Tokens, isNewValue) {
				return true, nil
			}
		}
	}
	return false, nil
}
