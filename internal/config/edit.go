package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/task"
	"temper/internal/textfile"
)

// Changes are new values by dotted key, each as TOML has it. An empty one removes its key.
type Changes map[string]string

// Choose adds the changes that make the provider, its model, its temperature and the effort these.
func (c Changes) Choose(p Provider) {
	c["provider.name"], c["provider.model"] = Literal(p.Name), Literal(p.Model)
	if p.Temperature != nil {
		c["provider.temperature"] = strconv.FormatFloat(*p.Temperature, 'f', -1, 64)
	}
	if p.Effort != "" {
		c["effort"] = Literal(string(p.Effort))
	}
}

// Literal returns text as a value in Changes.
func Literal(text string) string {
	if text == "" {
		return ""
	}
	return literalOf(reflect.ValueOf(text))
}

// Edit changes settings in a file, and leaves its other lines and its comments as they are.
func Edit(file string, changes Changes) error {
	text, err := textfile.ReadFS(os.DirFS(filepath.Dir(file)), filepath.Base(file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		text = edit(text, key, changes[key])
	}
	settings := Defaults()
	if err := parseTOML(&document{name: file, text: text}, &settings); err != nil {
		return task.Invalid(fmt.Sprintf("nothing was changed, as the result would not be valid: %v", err),
			"edit "+file+" by hand")
	}
	return WritePrivate(file, []byte(text))
}

func edit(text, key, value string) string {
	section, name, nested := strings.Cut(key, ".")
	mentions := tomlKeys(text)
	find := func(key string) int {
		return slices.IndexFunc(mentions, func(m keyPosition) bool { return strings.EqualFold(m.key, key) })
	}
	at := find(key)
	switch {
	case at >= 0 && value == "":
		start := strings.LastIndexByte(text[:mentions[at].offset], '\n') + 1
		if rest, found := strings.CutPrefix(text[mentions[at].end:], "\n"); found {
			return text[:start] + rest
		}
		return text[:start] + text[mentions[at].end:]
	case at >= 0:
		equals := mentions[at].offset + strings.IndexByte(text[mentions[at].offset:], '=')
		return text[:equals] + "= " + value + text[mentions[at].end:]
	case value == "":
		return text
	case !nested:
		return key + " = " + value + "\n" + text
	}
	text = strings.TrimRight(text, "\n") + "\n"
	if find(section) < 0 {
		return strings.TrimLeft(text+"\n["+section+"]\n"+name+" = "+value+"\n", "\n")
	}
	below := mentions[find(section)].offset
	below += strings.IndexByte(text[below:], '\n') + 1
	// A comment right below the heading is about the first key.
	for strings.HasPrefix(text[below:], "#") {
		below += strings.IndexByte(text[below:], '\n') + 1
	}
	return text[:below] + name + " = " + value + "\n" + text[below:]
}

// WritePrivate replaces a file at one stroke, and through a link. A new one is for its owner alone.
func WritePrivate(file string, contents []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, contents, 0o600, renameio.WithTempDir(filepath.Dir(file)))
}
