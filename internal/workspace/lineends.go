package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// lineEnds returns the settings, as name=value, with which git writes the line ends that the user's files have.
// Those are the user's own, unless they ask for CRLF and most files have LF all the same.
func (p *Project) lineEnds(ctx context.Context) []string {
	// It fails where there are none.
	listed, _ := p.User.List(ctx, "config", "--null", "--type=bool-or-str", "--get-regexp", `^core\.(autocrlf|eol)$`)
	values := map[string]string{}
	for _, setting := range listed {
		name, value, _ := strings.Cut(setting, "\n")
		values[name] = strings.ToLower(value)
	}
	switch converts := values["core.autocrlf"] == "true"; {
	case converts && p.hasMostlyCRLF(ctx):
		return []string{"core.autocrlf=true"}
	case converts || values["core.autocrlf"] == "input":
		return []string{"core.autocrlf=input"}
	case values["core.eol"] == "crlf" && p.hasMostlyCRLF(ctx):
		return []string{"core.eol=crlf"}
	case values["core.eol"] == "crlf":
		return []string{"core.eol=lf"}
	}
	return nil
}

// hasMostlyCRLF looks at the files that git stores with LF, and whose line ends no attribute decides.
func (p *Project) hasMostlyCRLF(ctx context.Context) bool {
	files, _ := p.User.List(ctx, "ls-files", "-z", "--eol") // Without any, the settings hold.
	lead := 0
	for _, file := range files {
		about, _, _ := strings.Cut(file, "\t")
		switch fields := strings.Fields(about); {
		case !slices.Contains(fields, "i/lf") || strings.Contains(about, "eol=") || strings.Contains(about, "-text"):
		case slices.Contains(fields, "w/crlf"):
			lead++
		case slices.Contains(fields, "w/lf"):
			lead--
		}
	}
	return lead >= 0
}

// useLineEnds has git write the checkout with the settings. One that was written with others is written anew.
func (r *preparedSlot) useLineEnds(settings []string) error {
	r.files.Config, r.gitDir.settings = slices.Concat(r.files.Config, settings), settings
	note, now := r.path("line-ends"), strings.Join(settings, "\n")
	if before, _ := os.ReadFile(note); string(before) == now {
		return nil
	}
	if err := os.Remove(r.files.Index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(note, []byte(now), 0o600)
}
