package configcheck

import (
	"cmp"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/task"
)

// mostPerWord bounds the files that are checked for having one word. A word that many more have is no name.
const mostPerWord = 40

// affected returns the config files that a change may break without touching them: those beside a changed one, those
// that name its path or folder, and those with a word that it has taken out, such as the name of a service.
func affected(formats []lint.Format, change Change) (paths []string) {
	// named has the changed files and their folders, by their last part. gone says which file lost each word.
	named, gone, dirs := map[string]map[string]bool{}, map[string]string{}, map[string]bool{}
	for _, name := range change.Paths {
		dirs[path.Dir(name)] = true
		for _, whole := range []string{name, path.Dir(name)} {
			if named[path.Base(whole)] == nil {
				named[path.Base(whole)] = map[string]bool{}
			}
			named[path.Base(whole)][whole] = true
		}
		for _, word := range change.wordsLost(formats, name) {
			gone[word] = name
		}
	}
	users := map[string][]string{}
	for _, name := range lint.Candidates(formats, change.After.Paths) {
		names := dirs[path.Dir(name)]
		for token := range tokens(textOf(change.After.Files, name)) {
			if wholes := named[path.Base(token)]; wholes != nil || strings.HasSuffix(token, "..") {
				resolved := path.Join(path.Dir(name), token)
				names = names || named[path.Base(resolved)][resolved] && !task.Holds(resolved, name) ||
					wholes[path.Clean(token)]
			}
			for word := range strings.SplitSeq(token, "/") {
				if last := len(users[word]) - 1; gone[word] != "" && (last < 0 || users[word][last] != name) {
					users[word] = append(users[word], name)
				}
			}
		}
		if names {
			paths = append(paths, name)
		}
	}
	for word, files := range users {
		if len(files) > mostPerWord {
			distance := func(name string) int { return -len(commonFolder(name, gone[word])) }
			slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
			files = files[:mostPerWord/4]
		}
		paths = append(paths, files...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// wordsLost returns the words that a file has fewer of. Only config files and manifests define what others refer to.
func (c Change) wordsLost(formats []lint.Format, name string) (lost []string) {
	before, after := textOf(c.Before.Files, name), textOf(c.After.Files, name)
	if _, err := fs.Stat(c.After.Files, name); err != nil {
		lost = append(lost, path.Base(name))
	}
	if len(lint.Candidates(formats, []string{name})) == 0 && path.Ext(name) != ".json" {
		return lost
	}
	counts := map[string]int{}
	for text, step := range map[*string]int{&before: 1, &after: -1} {
		for token := range tokens(*text) {
			for word := range strings.SplitSeq(token, "/") {
				counts[word] += step
			}
		}
	}
	for word, count := range counts {
		if count > 0 && len(word) > 1 {
			lost = append(lost, word)
		}
	}
	return lost
}

// textOf returns nothing for a file that is missing, or so large that it is generated.
func textOf(files fs.FS, name string) string {
	const largest = 1 << 20
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	text, _ := fs.ReadFile(files, name)
	return string(text)
}

// tokens yields the names and paths in a text.
func tokens(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool {
		isAlphanumeric := r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' || r > '~'
		return !isAlphanumeric && r != '_' && r != '-' && r != '.' && r != '/'
	})
}

func commonFolder(a, b string) string {
	dir := path.Dir(a)
	for dir != "." && !task.Holds(dir, b) {
		dir = path.Dir(dir)
	}
	return strings.TrimPrefix(dir, ".")
}
