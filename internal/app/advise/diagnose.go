package advise

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"temper/internal/app/ask"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/condense"
	"temper/internal/devops/specialist"
	"temper/internal/llm"
	"temper/internal/task"
)

// maxExcerpt leaves room, in 16 KB, for all else in the prompt.
const maxExcerpt = 12 << 10

// A DebugRequest has the log of a CI job that failed.
type DebugRequest struct {
	Log string `json:"log"`
	// From, if set, is read in place of Log, and may be of any size.
	From io.Reader `json:"-"`
	// NoModel asks only for the excerpt.
	NoModel bool `json:"-"`
}

// A Diagnosis is a model's account of a failure, and the evidence that it had. Its names in JSON are DojOps'.
type Diagnosis struct {
	ErrorType      string         `json:"errorType"`
	Summary        string         `json:"summary"`
	RootCause      string         `json:"rootCause"`
	SuggestedFixes []SuggestedFix `json:"suggestedFixes"`
	AffectedFiles  []string       `json:"affectedFiles"`
	Confidence     float64        `json:"confidence"`
	// Excerpt is all of the log that the model saw.
	Excerpt  string `json:"excerpt"`
	LogLines int    `json:"logLines"`
}

// A SuggestedFix has not been tried.
type SuggestedFix struct {
	Description string  `json:"description"`
	Command     string  `json:"command,omitempty"`
	File        string  `json:"file,omitempty"`
	Confidence  float64 `json:"confidence"`
}

// DebugCI condenses a log, and has the model say why the job failed.
func DebugCI(ctx context.Context, p *scope.Project, r DebugRequest) (Diagnosis, error) {
	p.ReportNotices()
	if r.From == nil {
		r.From = strings.NewReader(r.Log)
	}
	log, err := condense.Read(r.From)
	if errors.Is(err, condense.ErrNotText) {
		return Diagnosis{}, task.Invalid("the log is not text",
			"unpack it first, as in unzip -p logs.zip | temper debug ci")
	} else if err != nil {
		return Diagnosis{}, err
	}
	excerpt := log.Text(maxExcerpt, p.ConfigMasker())
	d := Diagnosis{ErrorType: "unknown", SuggestedFixes: []SuggestedFix{}, AffectedFiles: []string{}}
	if excerpt == "" {
		return d, task.Invalid("the log is empty", "gh run view --log-failed | temper debug ci")
	}
	if !r.NoModel {
		d, err = diagnose(ctx, p, fmt.Sprintf("From a log of %s:\n\n%s", task.Count(log.Lines, "line"), excerpt))
	}
	d.Excerpt, d.LogLines = excerpt, log.Lines
	return d, err
}

func diagnose(ctx context.Context, p *scope.Project, material string) (Diagnosis, error) {
	persona, err := catalog.Persona(p.User, specialist.Debugger)
	if err != nil {
		return Diagnosis{}, err
	}
	d, err := ask.Answer[Diagnosis](ctx, p, ask.Question{
		Persona: persona, Brief: "diagnose", Material: material, Schema: llm.Object(
			"errorType", llm.OneOf("build", "test", "lint", "dependency", "configuration", "timeout", "permission",
				"network", "unknown"),
			"summary", llm.Text, "rootCause", llm.Text,
			"suggestedFixes", llm.List(llm.Object("description", llm.Text, "command", llm.Text, "file", llm.Text,
				"confidence", llm.Number)),
			"affectedFiles", llm.Texts, "confidence", llm.Number),
	})
	for i, fix := range d.SuggestedFixes {
		d.SuggestedFixes[i].Confidence = ask.Likelihood(fix.Confidence)
	}
	d.Confidence = ask.Likelihood(d.Confidence)
	return d, err
}
