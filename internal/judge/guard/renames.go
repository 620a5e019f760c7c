package guard

import (
	"context"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/task"
)

// A definition is a function in one version of a file.
type definition struct {
	file *code.File
	code.Function
}

// findRenames pairs each function that is gone with a new one that has the same body, and each title of a test with
// the one that took its place.
func (s *surveyor) findRenames() {
	var gone, came []definition
	changing := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(s.edits)) {
		edit := s.edits[file]
		gone, came = append(gone, onlyIn(edit.Before, edit.After)...), append(came, onlyIn(edit.After, edit.Before)...)
		s.findTitles(edit)
	}
	for _, d := range slices.Concat(gone, came) {
		changing[d.Name] = true
	}
	// The functions that a body calls may be renamed too.
	shape := func(d definition) string {
		body := slices.Clone(d.file.Body(d.Function))
		for i, t := range body {
			if changing[t.Text] {
				body[i].Text = "_"
			}
		}
		return d.Params + "\n" + code.Join(body)
	}
	arrivals := map[string][]definition{}
	for _, d := range came {
		arrivals[shape(d)] = append(arrivals[shape(d)], d)
	}
	for _, old := range gone {
		key := shape(old)
		if len(arrivals[key]) == 0 {
			continue
		}
		at := max(slices.IndexFunc(arrivals[key], func(d definition) bool { return d.Name == old.Name }), 0)
		now := arrivals[key][at]
		arrivals[key] = slices.Delete(arrivals[key], at, at+1)
		s.Renames = withRename(s.Renames, old.Name, now.Name)
		s.Moves = withRename(s.Moves, old.file.Name, now.file.Name)
	}
}

// findOtherRenames pairs the names of types, constants and fields, if a test follows any of them. Such a name is gone
// from all the code, its new one stands in each of its places and was nowhere before, and one place declares it.
func (s *surveyor) findOtherRenames(ctx context.Context) error {
	before := map[string]int{}
	places, declared, tested := map[task.Rename]int{}, map[task.Rename]bool{}, map[task.Rename]bool{}
	for file, edit := range s.edits {
		countWords(before, edit.Before)
		isTest := s.IsGuardPath(file)
		for _, hunk := range edit.Hunks {
			for i := range min(len(hunk.Removed), len(hunk.Added)) {
				old, now := hunk.Removed[i].Tokens, hunk.Added[i].Tokens
				if !slices.EqualFunc(old, now, isSameButForName) {
					continue
				}
				for at, t := range old {
					pair := task.Rename{From: t.Text, To: now[at].Text}
					places[pair]++
					declared[pair] = declared[pair] || !isTest && declares(file, old, at)
					tested[pair] = tested[pair] || isTest
				}
			}
		}
	}
	pairs := slices.SortedFunc(maps.Keys(places), func(a, b task.Rename) int { return strings.Compare(a.From, b.From) })
	pairs = slices.DeleteFunc(pairs, func(p task.Rename) bool {
		return p.From == p.To || !declared[p] || places[p] != before[p.From]
	})
	if !slices.ContainsFunc(pairs, func(p task.Rename) bool { return tested[p] }) || len(pairs) > mostSearched {
		return nil
	}
	for _, pair := range pairs {
		stays, err := s.codeHas(ctx, s.Result, s.result, pair.From)
		if err != nil {
			return err
		}
		was, err := s.codeHas(ctx, s.Base, s.base, pair.To)
		if err != nil {
			return err
		}
		if !stays && !was {
			s.Renames = withRename(s.Renames, pair.From, pair.To)
		}
	}
	return nil
}

// codeHas reports whether a source file of a tree has a name outside its comments.
func (s *surveyor) codeHas(ctx context.Context, tree string, files *git.Files, name string) (bool, error) {
	hits, err := s.Repo.Search(ctx, tree, []string{name})
	return slices.ContainsFunc(hits, func(file string) bool {
		syntax, _ := s.Stacks.SyntaxOf(file)
		hasName := func(t code.Token) bool { return slices.Contains(code.Words(t.Text), name) }
		return s.Stacks.IsSource(file) && slices.ContainsFunc(syntax.Read(file, files.Read(file)).Tokens, hasName)
	}), err
}

func countWords(counts map[string]int, f *code.File) {
	for _, t := range f.Tokens {
		if t.Kind == code.Word {
			counts[t.Text]++
		}
	}
}

func isSameButForName(a, b code.Token) bool {
	return a.Text == b.Text || a.Kind == code.Word && b.Kind == code.Word
}

// declares reports whether a token of a line is where a name is brought in. A key or an argument's name is not.
func declares(file string, line []code.Token, at int) bool {
	if at > 0 {
		return line[at-1].Is("const", "let", "var", "static", "type", "class", "struct", "enum", "interface", "trait")
	}
	// Go lists constants and fields with no sign before them, and no keyword of its has a capital.
	isListed := path.Ext(file) == ".go" && token.IsExported(line[0].Text) &&
		(len(line) == 1 || line[1].Kind == code.Word)
	return isListed || len(line) > 1 && line[1].Is("=") && !line[len(line)-1].Is(",")
}

func withRename(all []task.Rename, from, to string) []task.Rename {
	if rename := (task.Rename{From: from, To: to}); from != to && !slices.Contains(all, rename) {
		return append(all, rename)
	}
	return all
}

func onlyIn(file, other *code.File) (found []definition) {
	for _, fn := range file.Functions {
		if _, stays := other.Named(fn.Name); !stays {
			found = append(found, definition{file, fn})
		}
	}
	return found
}

// findTitles notes the lines of a test file that start a test, and differ only in its title.
func (s *surveyor) findTitles(edit code.Edit) {
	if !s.IsGuardPath(edit.Path()) {
		return
	}
	for _, hunk := range edit.Hunks {
		for i := range min(len(hunk.Removed), len(hunk.Added)) {
			old, now := hunk.Removed[i].Tokens, hunk.Added[i].Tokens
			at := slices.IndexFunc(old, code.Token.IsLiteral)
			names := func(t code.Token) bool {
				return t.Is("it", "test", "describe", "context", "specify", "suite", "Run")
			}
			if at > 0 && len(old) == len(now) &&
				old[at].Kind == code.String && slices.ContainsFunc(old[:min(at, 3)], names) &&
				code.Join(old[:at]) == code.Join(now[:at]) && code.Join(old[at+1:]) == code.Join(now[at+1:]) {
				s.Titles = withRename(s.Titles, old[at].Value(), now[at].Value())
			}
		}
	}
}

// Renamed returns a text, such as a test's name, with the new names in place of the old.
func (s Survey) Renamed(text string) string {
	for _, r := range slices.Concat(s.Renames, s.Titles) {
		// Go writes the spaces in a subtest's name as underscores.
		for _, space := range []string{" ", "_"} {
			text = replaceWord(text, strings.ReplaceAll(r.From, " ", space), strings.ReplaceAll(r.To, " ", space))
		}
	}
	return text
}

func replaceWord(text, from, to string) string {
	if from == "" || !strings.Contains(text, from) || strings.Contains(to, from) && strings.Contains(text, to) {
		return text
	}
	word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(from) + `(\W|$)`)
	return word.ReplaceAllString(text, "${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}")
}

// Stem returns what other files call one: its name without an ending, or its folder's for one that stands for that.
func Stem(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	if slices.Contains([]string{"__init__", "index", "mod"}, stem) && path.Dir(file) != "." {
		return path.Base(path.Dir(file))
	}
	return stem
}

// following returns a guard of the base as it is after following the renames and moves, and nothing else.
func (s *surveyor) following(ctx context.Context, original git.Entry) (git.Entry, error) {
	before := s.blobs[original.ID]
	if followed := s.follow(original.Path, before); followed != before {
		return s.rewrite(ctx, original, followed)
	}
	return original, nil
}

// follow takes those of a file's changed lines into its earlier text that only follow a rename or a move.
func (s *surveyor) follow(file, before string) string {
	edit, known := s.edits[file]
	if !known || len(s.Renames)+len(s.Moves) == 0 {
		return before
	}
	for _, move := range s.Moves {
		if move.From == file && edit.After.Text == "" {
			edit = code.Compare(edit.Before, s.edits[move.To].After)
		}
	}
	old, now := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(edit.After.Text))
	for _, hunk := range edit.Hunks {
		for _, removed := range hunk.Removed {
			var following []string
			for _, added := range hunk.Added {
				if s.follows(file, removed, added) {
					following = append(following, strings.TrimSuffix(now[added.Number-1], "\n")+"\n")
				}
			}
			if len(following) > 0 && s.isImport(file, removed) {
				old[removed.Number-1] = strings.Join(following, "")
			} else if len(following) > 0 {
				old[removed.Number-1] = following[0]
			}
		}
	}
	return strings.Join(old, "")
}

func (s *surveyor) isImport(file string, line code.Line) bool {
	syntax, _ := s.Stacks.SyntaxOf(file)
	return syntax.IsImport(line)
}

var dottedPath = lazy.Regexp(`^[a-z_]\w*(?:\.\w+)+$`)

// follows reports whether one line is another with new names, or imports from where the other's functions now are.
func (s *surveyor) follows(file string, removed, added code.Line) bool {
	var stems []task.Rename
	for _, move := range s.Moves {
		from, to := Stem(move.From), Stem(move.To)
		stems = withRename(stems, from, to)
		if !s.IsGuardPath(move.To) && strings.Contains(removed.Text, from) &&
			(strings.Contains(added.Text, to) || strings.Contains(added.Text, from)) &&
			s.isImport(file, removed) && s.isImport(file, added) {
			return true
		}
	}
	return slices.EqualFunc(removed.Tokens, added.Tokens, func(old, now code.Token) bool {
		isRename := func(r task.Rename) bool { return replaceWord(old.Text, r.From, r.To) == now.Text }
		// A string may be what a test expects. Only a dotted path, as mocks take it, can name a function.
		mayName := old.Kind == code.Word || dottedPath().MatchString(old.Value())
		return old.Text == now.Text || mayName && slices.ContainsFunc(slices.Concat(s.Renames, stems), isRename)
	})
}

// OnlyRenames reports whether the code under test has new names or places, and does just what it did.
func (s Survey) OnlyRenames() bool {
	balance := map[string]int{}
	for _, edit := range s.Code {
		for _, line := range edit.Removed() {
			balance[s.Renamed(line.Text)]++
		}
		for _, line := range edit.Added() {
			balance[line.Text]--
		}
	}
	isUneven := func(n int) bool { return n != 0 }
	return len(s.Renames)+len(s.Moves) > 0 && len(balance) > 0 &&
		!slices.ContainsFunc(slices.Collect(maps.Values(balance)), isUneven)
}
