package checkcmd

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"temper/internal/app/check"
	"temper/internal/cli/console"
	"temper/internal/lint"
	"temper/internal/scan"
	"temper/internal/task"
	"temper/internal/version"
)

// These are the parts of SARIF 2.1.0, which code scanning services read.
type (
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		// Automation has the category, by which a service keeps one kind of run apart from another.
		Automation  map[string]string `json:"automationDetails"`
		Invocations []sarifInvocation `json:"invocations,omitempty"`
		Results     []sarifResult     `json:"results"`

		// places holds the index of each rule.
		places map[string]int
	}
	sarifRule struct {
		ID          string            `json:"id"`
		Description map[string]string `json:"shortDescription"`
		Properties  struct {
			Tags []string `json:"tags"`
			// Score is a number from 0 to 10, as text. GitHub ranks a security alert by it.
			Score string `json:"security-severity,omitempty"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		Successful bool          `json:"executionSuccessful"`
		Notices    []sarifNotice `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotice struct {
		Message map[string]string `json:"message"`
	}
	sarifResult struct {
		Rule  string `json:"ruleId"`
		Index int    `json:"ruleIndex"`
		Level string `json:"level"`
		sarifNotice
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact map[string]string `json:"artifactLocation"`
			Region   map[string]int    `json:"region"`
		} `json:"physicalLocation"`
	}
)

func sarifText(text string) sarifNotice { return sarifNotice{map[string]string{"text": text}} }

// newSARIF returns a run with no results. Results that are null would say that the run never began.
func newSARIF(category string) *sarifRun {
	run := &sarifRun{
		Automation: map[string]string{"id": "temper/" + category + "/"}, Results: []sarifResult{},
		places: map[string]int{},
	}
	run.Tool.Driver.Name, run.Tool.Driver.Version, run.Tool.Driver.Rules = "temper", version.Current(), []sarifRule{}
	return run
}

// describe lists a rule, unless it is listed already.
func (run *sarifRun) describe(id, score string, tags ...string) {
	if _, listed := run.places[id]; !listed {
		rule := sarifRule{ID: id, Description: map[string]string{"text": id}}
		rule.Properties.Tags, rule.Properties.Score = task.Union(tags), score
		run.places[id], run.Tool.Driver.Rules = len(run.places), append(run.Tool.Driver.Rules, rule)
	}
}

// add adds a result of a rule that has been described.
func (run *sarifRun) add(rule, level, path string, line int, message, hint string) {
	result := sarifResult{
		Rule: rule, Index: run.places[rule], Level: level,
		sarifNotice: sarifText(strings.TrimSpace(message + "\n" + hint)),
	}
	if path != "" {
		var at sarifLocation
		at.Physical.Artifact = map[string]string{"uri": (&url.URL{Path: path}).String()}
		at.Physical.Region = map[string]int{"startLine": max(line, 1)}
		result.Locations = []sarifLocation{at}
	}
	run.Results = append(run.Results, result)
}

func (run *sarifRun) encode() (string, error) {
	encoded, err := json.MarshalIndent(struct {
		Schema  string      `json:"$schema"`
		Version string      `json:"version"`
		Runs    []*sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []*sarifRun{run}}, "", "  ")
	return console.EscapeControls(string(encoded)) + "\n", err
}

// sarif returns a linter's findings in SARIF.
func sarif(findings []lint.Finding) (string, error) {
	run := newSARIF("lint")
	for _, f := range findings {
		format, _, _ := strings.Cut(f.Rule, "/")
		run.describe(f.Rule, "", "correctness", format)
		run.add(f.Rule, string(f.Severity), f.Path, f.Line, f.Message, f.Hint)
	}
	return run.encode()
}

// scanSARIF returns a scan's findings in SARIF, with what it did not cover as notifications.
func scanSARIF(r check.ScanReport) (string, error) {
	invocation := sarifInvocation{Successful: len(r.Scanned) > 0 && len(r.Unfinished) == 0}
	for _, gap := range r.NotScanned {
		invocation.Notices = append(invocation.Notices,
			sarifText("Not scanned: "+gap.Category.Words()+" ("+gap.Reason+")"))
	}
	for _, kinds := range r.PassedOver {
		invocation.Notices = append(invocation.Notices, sarifText("Passed over by "+kinds))
	}
	for _, trouble := range r.Errors {
		invocation.Notices = append(invocation.Notices, sarifText(trouble))
	}
	run := newSARIF("scan-" + r.Type)
	run.Invocations = []sarifInvocation{invocation}
	scores := map[scan.Severity]string{scan.Critical: "9.5", scan.High: "8.0", scan.Medium: "5.5", scan.Low: "2.0"}
	levels := map[scan.Severity]string{
		scan.Critical: "error", scan.High: "error", scan.Medium: "warning", scan.Low: "note",
	}
	// The worst come first, so a rule has the score of its worst finding.
	for _, f := range r.Findings {
		run.describe(f.Rule, scores[f.Severity], "security", strings.ToLower(string(f.Category)))
		run.add(f.Rule, levels[f.Severity], f.File, f.Line, string(f.Severity)+": "+f.Message, f.Recommendation)
	}
	return run.encode()
}

// annotations returns findings as the workflow commands by which GitHub Actions marks lines.
func annotations(findings []lint.Finding) (string, error) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&out, "::%s file=%s,line=%d,title=%s::%s\n", f.Severity, property.Replace(f.Path), f.Line,
			property.Replace(f.Rule), data.Replace(f.Message+"\n"+f.Hint))
	}
	return task.Printable(out.String()), nil
}
