package devops

import (
	"cmp"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"temper/internal/lint"
	"temper/internal/lint/kustomize"
	"temper/internal/task"
)

// A Match is a file that a prompt may be about.
type Match struct {
	Path  string
	Score float64
	// Words counts those of the prompt that it has, and InPath is true if its path has one.
	Words  int
	InPath bool
}

// Rank returns the files that have a prompt's words, the likeliest first. A word counts the more the fewer files have
// it, and far more in a path than in a text.
func Rank(prompt string, project fs.FS, paths []string) []Match {
	const inText, inPath, largest = 1, 3, 256 << 10
	wanted := map[string]int{}
	for _, word := range wordsOf(task.Clip(prompt, 4000), true) {
		if _, known := wanted[word]; !known {
			wanted[word] = len(wanted)
		}
	}
	weights, files := make([][]int8, len(paths)), make([]float64, len(wanted))
	sizes := make([]float64, len(paths))
	for i, name := range paths {
		weights[i] = make([]int8, len(wanted))
		var text []byte
		if info, err := fs.Stat(project, name); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			text, _ = fs.ReadFile(project, name) // One that cannot be read is ranked by its path.
		}
		sizes[i] = float64(len(text))
		for weight, source := range map[int8]string{inText: string(text), inPath: name} {
			for _, word := range wordsOf(source, false) {
				if at, known := wanted[word]; known {
					weights[i][at] = max(weights[i][at], weight)
				}
			}
		}
		for at, weight := range weights[i] {
			files[at] += float64(min(weight, 1))
		}
	}
	var matches []Match
	for i, name := range paths {
		m := Match{Path: name}
		for at, weight := range weights[i] {
			worth := float64(weight) * math.Log(1+float64(len(paths))/max(files[at], 1))
			if weight == inText {
				// A long file has most words by chance.
				worth /= max(1, math.Sqrt(sizes[i]/4000))
			}
			m.Score, m.Words, m.InPath = m.Score+worth, m.Words+int(min(weight, 1)), m.InPath || weight == inPath
		}
		dir := path.Dir(name)
		if strings.Contains(prompt, name) || strings.Contains(dir, "/") && namesFolder(prompt, dir) {
			m.Score *= 2
		}
		if m.Score > 0 {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches
}

func namesFolder(prompt, dir string) bool {
	return slices.ContainsFunc(strings.Fields(prompt), func(word string) bool {
		word = strings.Trim(word, "\"'`(),.:;/")
		return strings.Contains(word, "/") && strings.Contains("/"+dir+"/", "/"+word+"/")
	})
}

// wordsOf returns a text's words in one spelling: in lower case, without a plural's s, and with the usual short names
// of environments. For a prompt it leaves out those that any request has.
func wordsOf(text string, isPrompt bool) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		switch word {
		case "production", "prd":
			word = "prod"
		case "staging", "stg":
			word = "stage"
		case "development":
			word = "dev"
		}
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		if len(word) > 1 && (!isPrompt || !strings.Contains(commonWords, " "+word+" ")) {
			words = append(words, word)
		}
	}
	return words
}

const commonWords = " the an and or of to in on at by for from with into as is are be it its that thi so our we my " +
	"me please add set make use change update raise lower bump give let should when only all also than not no up "

// neighbours returns the files that one must see to edit another: a chart's values, a folder's kustomization, a
// module's variables, a role's handlers, and what a pipeline's or an image's commands come from.
func neighbours(name, format string, has func(string) bool) (near []string) {
	dir := path.Dir(name)
	var names []string
	switch format {
	case "helm":
		names = []string{"values.yaml", "../values.yaml", "../../values.yaml", "_helpers.tpl"}
	case "kubernetes":
		names = kustomize.FileNames()
	case "terraform":
		names = []string{"main.tf", "variables.tf"}
	case "ansible":
		names = []string{"../handlers/main.yml", "../defaults/main.yml"}
	case "dockerfile":
		names = []string{"package.json", ".dockerignore"}
	case "docker-compose":
		names = []string{strings.TrimSuffix(path.Base(name), path.Ext(name)) + ".override" + path.Ext(name)}
	case "github-actions", "gitlab-ci", "jenkinsfile":
		dir, names = ".", []string{"package.json", "Makefile"}
	}
	for _, other := range names {
		if other := path.Join(dir, other); other != name && has(other) {
			near = append(near, other)
		}
	}
	return near
}

// ConfigPaths returns the paths that may be config files which a model may see.
func ConfigPaths(formats []lint.Format, paths []string) []string {
	return slices.DeleteFunc(lint.Candidates(formats, paths), IsPrivate)
}
