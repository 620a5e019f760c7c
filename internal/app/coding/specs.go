package coding

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"text/template"

	"temper/internal/app/ask"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/detect"
	"temper/internal/llm"
	"temper/internal/source"
	"temper/internal/task"
)

//go:embed spec.tmpl
var specPrompt string

// A SpecSummary is what Temper reads in a spec.
type SpecSummary struct {
	File      string   `json:"file"`
	Objective string   `json:"objective"`
	Sections  []string `json:"sections"`
	// Missing names what a valid spec has, and this one lacks.
	Missing []string `json:"missing,omitempty"`
	Valid   bool     `json:"valid"`
	Outline
}

// ReadSpec checks a spec's file, and sums it up.
func ReadSpec(c scope.Caller, file string) (SpecSummary, error) {
	spec, err := source.ReadSpec(file)
	if err != nil {
		return SpecSummary{}, err
	}
	masker := scope.NewMasker(c)
	outline, err := checkedOutline(masker, spec.Plan)
	return SpecSummary{
		File: file, Objective: masker.Mask(spec.Objective), Sections: masker.MaskAll(spec.Sections),
		Missing: spec.Missing, Valid: len(spec.Missing) == 0, Outline: outline,
	}, err
}

// WriteSpec writes a new spec. With draft, the user's provider fills the notes in from their objective and
// the project, if there is a provider. A file that is there is overwritten only if the user agrees.
func WriteSpec(
	ctx context.Context, p *scope.Project, file string, notes source.Notes, draft bool,
) (SpecSummary, error) {
	if strings.TrimSpace(notes.Objective) == "" {
		return SpecSummary{}, task.Invalid("a spec needs a description", `temper spec "add rate limiting to the API"`)
	}
	if _, err := os.Lstat(file); err == nil {
		if err := p.Confirm(file+" is there already", "Overwrite it?",
			"name another file with -o, or pass --yes"); err != nil {
			return SpecSummary{}, err
		}
	}
	if _, err := p.Service(""); draft && errors.Is(err, scope.ErrNoProvider) {
		p.Notice("no provider is set up, so this is a skeleton to fill in; temper config sets one up")
	} else if draft {
		notes, err = draftNotes(ctx, p, notes.Objective)
		if err != nil {
			return SpecSummary{}, err
		}
	}
	if err := os.WriteFile(file, []byte(p.Mask(notes.Spec())), 0o644); err != nil {
		return SpecSummary{}, err
	}
	return ReadSpec(p.Caller, file)
}

func draftNotes(ctx context.Context, p *scope.Project, description string) (notes source.Notes, err error) {
	const mostFiles, longestText = 400, 6000
	if err := p.Checkout.Attach(ctx); err != nil {
		return notes, err
	}
	o, err := originOf(ctx, p.User, func(string) {})
	if err != nil {
		return notes, err
	}
	entries, err := p.Checkout.Repo.Entries(ctx, "-r", string(o.Base))
	if err != nil {
		return notes, err
	}
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	project := locate(ctx, p, &o)
	texts, err := catalog.Instructions(ctx, p, "")
	if err != nil {
		return notes, err
	}
	if readme := project.Files.Read("README.md"); readme != "" {
		texts = append(texts, task.Instruction{Source: "README.md", Text: p.Mask(readme)})
	}
	for i := range texts {
		texts[i].Text = task.Clip(texts[i].Text, longestText)
	}
	var prompt strings.Builder
	err = template.Must(template.New("spec").Parse(specPrompt)).Execute(&prompt, struct {
		Description, Checks, Files string
		Instructions               []task.Instruction
	}{description, strings.Join(detect.Checks(p.Stacks, project).Checks, "; "), task.Some(paths, mostFiles), texts})
	if err != nil {
		return notes, err
	}
	reply, err := ask.Text(ctx, p, llm.Request{
		Messages: []llm.Message{{Text: prompt.String()}}, Schema: json.RawMessage(source.NotesSchema),
	})
	if err == nil {
		err = json.Unmarshal([]byte(reply), &notes)
	}
	notes.Objective = cmp.Or(notes.Objective, description)
	return notes, err
}
