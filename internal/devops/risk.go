package devops

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"temper/internal/devops/module"
	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/secret"
)

// The levels of risk.
const (
	Low    = "LOW"
	Medium = "MEDIUM"
	High   = "HIGH"
)

var (
	riskyWords = lazy.Regexp(
		`(?i)\b(iam|polic(?:y|ies)|security groups?|network acls?|state ` +
			`backend|prod|production|rbac|roles?|permissions?|secrets?|credentials?|passwords?|tokens?|key rotation)\b`)
	wantsRemoval = lazy.Regexp(`(?i)\b(remov|delet|drop|destroy|replac|renam|get rid|take out)`)
	// silencers match the comments by which scanners and linters are told to look away.
	silencers = lazy.Regexp(
		`(?i)gitleaks:allow|(?:checkov|bridgecrew):\s*skip|checkov\.io/skip|(?:trivy|tfsec):ignore|` +
			`\bnosem(?:grep)?\b|\bnosec\b|hadolint\s+(?:global\s+)?ignore|shellcheck\s+disable|#\s*check\s*=\s*skip|` +
			`temper:ignore|zizmor:\s*ignore|tflint-ignore|ignore_checks`)
	// declarations match what a file of text declares: a Terraform block, a Make target, a stage, or an nginx block.
	declarations = lazy.Regexp(
		`(?m)^\s*((?:resource|module)(?: +"[^"]+")+|stage\s*\(.*?\)|(?:location|upstream) ` +
			`[^{\n]+?)\s*\{|^([A-Za-z][\w.-]*):(?:[^=]|$)`)
)

// declared names the resources, services and jobs in a file, as far as it can be read.
func declared(name, text string) (names []string, whole bool) {
	if !lint.HasSuffix(name, ".yml", ".yaml") {
		for _, found := range declarations().FindAllStringSubmatch(text, -1) {
			names = append(names, strings.Join(strings.Fields(cmp.Or(found[1], "target "+found[2])), " "))
		}
		return names, true
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document struct {
			Kind           string
			Metadata       struct{ Name string }
			Services, Jobs map[string]yaml.Node
			Volumes        map[string]yaml.Node
			Resources      map[string]yaml.Node `yaml:"Resources"`
			Scrape         []struct {
				Job string `yaml:"job_name"`
			} `yaml:"scrape_configs"`
			Groups []struct {
				Rules []struct{ Alert, Record string }
			}
			Others map[string]yaml.Node `yaml:",inline"`
		}
		if err := decoder.Decode(&document); err != nil && !errors.As(err, new(*yaml.TypeError)) {
			return slices.DeleteFunc(names, func(name string) bool {
				return strings.HasSuffix(name, " ")
			}), errors.Is(err, io.EOF)
		}
		names = append(names, document.Kind+" "+document.Metadata.Name)
		for kind, things := range map[string]map[string]yaml.Node{
			"service ": document.Services, "job ": document.Jobs, "volume ": document.Volumes,
			"resource ": document.Resources,
		} {
			for key := range things {
				names = append(names, kind+key)
			}
		}
		for key, value := range document.Others {
			if slices.ContainsFunc(value.Content, func(n *yaml.Node) bool {
				return slices.Contains([]string{"script", "trigger", "extends"}, n.Value)
			}) {
				names = append(names, "job "+key)
			}
		}
		for _, scrape := range document.Scrape {
			names = append(names, "scrape job "+scrape.Job)
		}
		for _, group := range document.Groups {
			for _, rule := range group.Rules {
				names = append(names, "rule "+rule.Alert+rule.Record)
			}
		}
	}
}

// An Update is a file before and after. A new one has nothing before.
type Update struct{ Path, Before, After string }

// Removed names what the files declared and no longer do. What has only moved from one of them to another stays.
func Removed(updates []Update) (removed []string) {
	staying, broken := map[string]bool{}, map[string]bool{}
	for _, u := range updates {
		names, whole := declared(u.Path, plain(u.After))
		for _, name := range names {
			staying[name] = true
		}
		broken[u.Path] = !whole
	}
	for _, u := range updates {
		names, whole := declared(u.Path, plain(u.Before))
		for _, name := range names {
			// Of a file that no longer parses, that is the finding.
			if !staying[name] && (!broken[u.Path] || !whole) {
				removed = append(removed, name+" in "+u.Path)
			}
		}
	}
	slices.Sort(removed)
	return removed
}

// silenced says where a change hides a finding from a scanner.
func silenced(updates []Update) (faults []string) {
	for _, u := range updates {
		if found := silencers().FindAllString(u.After, -1); len(found) > len(silencers().FindAllString(u.Before, -1)) {
			faults = append(faults,
				fmt.Sprintf("%s: %q hides a finding, and does not fix it", u.Path, found[len(found)-1]))
		}
	}
	return faults
}

// Risk rates a change by what it removes, by its other hazards, by its modules' own ratings and by the words that
// asked for it, and says why.
func Risk(
	updates []Update, hazards []string, modules []module.Module, words []string,
) (level string, reasons []string) {
	level = Low
	for _, m := range modules {
		if m.Risk == High {
			reasons = append(reasons, "the module "+m.Name+" rates itself so")
		} else if m.Risk != Low {
			level = Medium
		}
	}
	if word := riskyWords().FindString(strings.Join(words, "\n")); word != "" {
		reasons = append(reasons, fmt.Sprintf("the request speaks of %q", strings.ToLower(word)))
	}
	reasons = append(reasons, hazards...)
	for _, name := range Removed(updates) {
		reasons = append(reasons, "it removes "+name)
	}
	if len(reasons) > 0 {
		level = High
	}
	return level, slices.Compact(reasons)
}

// Whole returns the update as a diff that has every line of the file.
func (u Update) Whole() (string, error) {
	before, from := plain(u.Before), "a/"+u.Path
	if before == "" {
		from = "/dev/null"
	}
	return udiff.ToUnified(from, "b/"+u.Path, before, udiff.Lines(before, plain(u.After)),
		strings.Count(before, "\n")+1)
}

// Diff returns a change as a person is shown it, with the secrets of the earlier files masked.
func Diff(updates []Update, masker *secret.Masker) string {
	configMasker := masker.ConfigMasker()
	var out strings.Builder
	for _, u := range updates {
		configMasker.Learn(plain(u.Before))
	}
	for _, u := range updates {
		from := "a/" + u.Path
		if u.Before == "" {
			from = "/dev/null"
		}
		out.WriteString(udiff.Unified(from, "b/"+u.Path, configMasker.Cover(plain(u.Before)),
			configMasker.Cover(plain(u.After))))
	}
	return secret.MaskedPatch(out.String())
}
