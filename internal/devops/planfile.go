package devops

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"temper/internal/devops/files"
	"temper/internal/lazy"
	"temper/internal/task"
	"temper/internal/textfile"
)

// maxPlanMB bounds a plan's file.
const maxPlanMB = 64

// A PlanFile is a plan with all that applying it needs, for a machine that has neither its store nor a model.
type PlanFile struct {
	Version int               `json:"temper_plan"`
	ID      string            `json:"id"`
	Goal    string            `json:"goal"`
	Tasks   []string          `json:"tasks"`
	Pins    map[string]string `json:"context"`
	// Risk is for the reader. It is worked out again when the plan is applied.
	Risk   string        `json:"risk"`
	Digest string        `json:"digest"`
	Files  []PlannedFile `json:"files"`
}

// A PlannedFile is one file of a PlanFile. Bytes takes the place of Content for one that is not UTF-8.
type PlannedFile struct {
	Path    string `json:"path"`
	Module  string `json:"module"`
	Base    string `json:"base_sha256"`
	Content string `json:"content"`
	Bytes   []byte `json:"content_base64,omitempty"`
}

// Digest is what an approval is given for: the request, and each file's path, earlier contents and new contents.
func Digest(goal string, tasks []string, proposed Files) string {
	manifest, _ := json.Marshal(proposed) // It is plain data.
	return files.Hash(fmt.Sprintf("%q %q %s", goal, tasks, manifest))
}

// Encode returns the text of the plan with the files.
func (p PlanFile) Encode(proposed Files) ([]byte, error) {
	p.Version, p.Digest, p.Files = 1, Digest(p.Goal, p.Tasks, proposed), []PlannedFile{}
	for _, name := range proposed.Paths() {
		file := proposed[name]
		planned := PlannedFile{Path: name, Module: file.Module, Base: file.Base, Content: file.Text}
		if !utf8.ValidString(file.Text) {
			planned.Content, planned.Bytes = "", []byte(file.Text)
		}
		p.Files = append(p.Files, planned)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(p)
	return out.Bytes(), err
}

// ReadPlanFile returns a plan and its files, if they are those that its digest is of.
func ReadPlanFile(name string) (PlanFile, Files, error) {
	var p PlanFile
	text, err := textfile.Read(name, maxPlanMB)
	if err != nil {
		return p, nil, err
	}
	if json.Unmarshal([]byte(text), &p) != nil || p.Version != 1 || !planID().MatchString(p.ID) {
		return p, nil, task.Invalid(name+" is not a plan that this version of Temper can read",
			`temper plan "a goal" -o `+name)
	}
	proposed := Files{}
	for _, f := range p.Files {
		text := f.Content + string(f.Bytes)
		proposed[f.Path] = File{Module: f.Module, Base: f.Base, Hash: files.Hash(text), Text: text}
	}
	if Digest(p.Goal, p.Tasks, proposed) != p.Digest {
		return p, nil, task.Invalid(name+" has been changed since it was made: its contents do not have its digest",
			"make the plan again")
	}
	return p, proposed, nil
}

var planID = lazy.Regexp(`^[0-9a-f]{8}$`)
