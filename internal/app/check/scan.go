package check

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/config"
	"temper/internal/scan"
	"temper/internal/task"
	"temper/internal/textfile"
)

// A ScanRequest says what to scan for. With no kind named, that is all but licences and the bill of materials.
type ScanRequest struct {
	// Paths narrow the scan to files and folders of the project.
	Paths                              []string
	Security, Deps, IaC, SBOM, License bool
	Compare, Offline                   bool
}

// kinds returns the request's name in a report, and the categories that it asks for.
func (r ScanRequest) kinds() (string, []scan.Category) {
	var names []string
	var categories []scan.Category
	for _, kind := range []struct {
		asked  bool
		name   string
		covers []scan.Category
	}{
		{r.Security, "security", []scan.Category{scan.Secrets, scan.Code}},
		{r.Deps, "deps", []scan.Category{scan.Dependency}},
		{r.IaC, "iac", []scan.Category{scan.IaC}}, {r.License, "license", []scan.Category{scan.License}},
		{r.SBOM, "sbom", []scan.Category{scan.SBOM}},
	} {
		if kind.asked {
			names, categories = append(names, kind.name), append(categories, kind.covers...)
		}
	}
	if names == nil {
		return "all", []scan.Category{scan.Secrets, scan.Code, scan.Dependency, scan.IaC}
	}
	return strings.Join(names, ","), categories
}

// A ScanReport is a scan as it is stored and shown. Its names in JSON are those of DojOps' reports.
type ScanReport struct {
	ID         string       `json:"id"`
	Project    string       `json:"projectPath"`
	Timestamp  time.Time    `json:"timestamp"`
	Type       string       `json:"scanType"`
	DurationMS int64        `json:"durationMs"`
	Summary    scan.Summary `json:"summary"`
	scan.Outcome
	Ignored    []scan.Ignored   `json:"ignored,omitempty"`
	Policy     scan.Ruling      `json:"policyResult"`
	Comparison *scan.Comparison `json:"comparison,omitempty"`
	*Bill
}

// A Bill is a software bill of materials that a scan wrote.
type Bill struct {
	Path string `json:"sbomPath"`
	// Hash is the file's SHA-256, and Digest that of its list of packages alone.
	Hash       string `json:"sbomHash"`
	Digest     string `json:"sbomDigest"`
	Components int    `json:"sbomComponents"`
	// Changed is nil where there is no earlier bill.
	Changed *bool `json:"sbomChanged,omitempty"`
}

// Scan scans the user's files as they are now, and stores the report.
func Scan(ctx context.Context, p *scope.Project, r ScanRequest) (ScanReport, error) {
	began := time.Now()
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return ScanReport{}, err
	}
	defer root.Close()
	policy, err := scanPolicy(root.FS())
	if err != nil {
		return ScanReport{}, err
	}
	paths, within, err := filesWithin(ctx, p.User, r.Paths)
	if err != nil {
		return ScanReport{}, err
	}
	project, err := p.Checkout.Register(ctx)
	if err != nil {
		return ScanReport{}, err
	}
	kind, categories := r.kinds()
	var programs []string
	for _, s := range scan.Wanted(p.Scanners, categories, paths) {
		programs = append(programs, s.Program)
	}
	if !r.Offline {
		catalog.OfferTools(ctx, p, programs)
	}
	own := p.Env.Only("TRIVY_*", "SEMGREP_*", "PIP_AUDIT_*")
	env := catalog.WithToolchain(p.User, p.Env.Harmless(p.Stacks.Variables()).With(own))
	outcome := scan.Run(ctx, p.Scanners, categories,
		&scan.Target{Files: root.FS(), Paths: paths, Formats: p.Formats, Env: env, Offline: r.Offline})
	if ctx.Err() != nil {
		return ScanReport{}, context.Cause(ctx)
	}
	hideSecrets(p.User, &outcome)

	report := ScanReport{
		ID: "scan-" + task.NewID(), Project: p.Checkout.Root, Timestamp: began.UTC().Truncate(time.Second), Type: kind,
		Outcome: outcome,
	}
	report.Findings, report.Ignored = policy.Filter(outcome.Findings)
	report.Summary, _ = policy.Evaluate(report.Findings)
	report.Policy = rule(policy, report.Findings, outcome)
	if len(outcome.Scanned) == 0 {
		report.Policy.Passed = false
		// It says nothing of the project, so it is no scan to compare with.
		report.Policy.Violations = append(report.Policy.Violations, "nothing was scanned")
		return report, nil
	}
	scope := fmt.Sprintf("%s %q", kind, within)
	if err := compareWithLast(ctx, p.User, &report, project, scope, r.Compare); err != nil {
		return ScanReport{}, err
	}
	if report.Comparison != nil {
		report.Policy = rule(policy, report.Comparison.New, outcome)
	}
	report.DurationMS = time.Since(began).Milliseconds()
	stored, err := json.Marshal(report)
	if err != nil {
		return ScanReport{}, err
	}
	entry := audit.Entry{
		Project: p.Checkout.Root, Action: "scan", Subject: report.ID, Digest: fmt.Sprintf("%x", sha256.Sum256(stored)),
		Detail: fmt.Sprintf("%s: %s, %d critical and %d high", kind, task.Count(report.Summary.Total, "finding"),
			report.Summary.Critical, report.Summary.High),
	}
	return report, p.Store.AddScan(ctx, entry, project, scope, stored)
}

// rule holds the findings that count to the policy.
func rule(policy scan.Policy, counted []scan.Finding, outcome scan.Outcome) scan.Ruling {
	_, ruling := policy.Evaluate(counted)
	if len(outcome.Unfinished) > 0 {
		ruling.Passed = false
		ruling.Violations = append(ruling.Violations, "the scan is unfinished, so there may be more")
	}
	return ruling
}

// filesWithin returns the project's files at or below the named paths, and those paths from the project's top.
func filesWithin(ctx context.Context, u *scope.User, named []string) (files, within []string, err error) {
	for _, name := range named {
		name, err = u.FromTop(name)
		if err != nil {
			return nil, nil, err
		}
		within = append(within, name)
	}
	files, err = u.Checkout.Files(ctx)
	return slices.DeleteFunc(files, func(file string) bool {
		return within != nil && !slices.ContainsFunc(within, func(dir string) bool {
			return task.Holds(dir, file)
		})
	}), within, err
}

func scanPolicy(project fs.FS) (scan.Policy, error) {
	for _, file := range config.ScanPolicies() {
		if text, err := textfile.ReadFS(project, file); err == nil {
			return scan.ParsePolicy(file, text)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return scan.Policy{}, task.Invalid(err.Error(), "")
		}
	}
	return scan.Policy{}, nil
}

// hideSecrets masks what other makers' scanners may have quoted.
func hideSecrets(u *scope.User, o *scan.Outcome) {
	for i := range o.Findings {
		f := &o.Findings[i]
		f.Message, f.Recommendation = u.Mask(f.Message), u.Mask(f.Recommendation)
		f.Silenced = u.Mask(f.Silenced)
	}
	for i := range o.NotScanned {
		o.NotScanned[i].Reason = u.Mask(o.NotScanned[i].Reason)
	}
	for i := range o.Unfinished {
		o.Unfinished[i].Reason = u.Mask(o.Unfinished[i].Reason)
	}
	o.Errors = u.MaskAll(o.Errors)
}

// compareWithLast sets a report beside the last one of its scope, and writes its bill of materials.
func compareWithLast(
	ctx context.Context, u *scope.User, report *ScanReport, project, scope string, compare bool,
) error {
	var last ScanReport
	stored, count, err := u.Store.LastScan(ctx, project, scope)
	if err == nil && count > 0 {
		err = json.Unmarshal(stored, &last)
	}
	switch {
	case err != nil:
		return err
	case compare && count == 0:
		u.Notice("there is no earlier scan of this kind to compare with")
	case compare:
		report.Comparison = new(report.Compare(last.Findings))
		report.Comparison.With = last.ID
		// Running it again must not turn a failure into a pass.
		if last.Comparison != nil && !last.Policy.Passed {
			accepted := scan.Outcome{Findings: last.Findings}.Compare(last.Comparison.New).New
			report.Comparison.New = report.Compare(accepted).New
		}
	}
	if report.SBOM == nil {
		return nil
	}
	bill := &Bill{
		Path: filepath.Join(u.Paths.State, "sboms", report.ID+".cdx.json"),
		Hash: fmt.Sprintf("%x", sha256.Sum256(report.SBOM)),
	}
	bill.Components, bill.Digest, err = scan.Components(report.SBOM)
	if err != nil {
		return err
	}
	report.Bill = bill
	if last.Bill != nil {
		bill.Changed = new(last.Digest != bill.Digest)
	}
	return config.WritePrivate(bill.Path, report.SBOM)
}
