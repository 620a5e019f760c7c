// Package fuzz gives each of Temper's own parsers inputs that are nearly right.
// Those that are not exported have such a test beside them.
package fuzz

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"temper/internal/agent"
	"temper/internal/agent/agenttest"
	"temper/internal/agent/claude"
	"temper/internal/agent/codex"
	"temper/internal/agent/gemini"
	"temper/internal/agent/opencode"
	"temper/internal/condense"
	"temper/internal/config"
	"temper/internal/devops/impact"
	"temper/internal/devops/module"
	"temper/internal/devops/specialist"
	"temper/internal/lint"
	"temper/internal/lint/formats"
	"temper/internal/markdown"
	"temper/internal/source"
	"temper/internal/stack/report"
	"temper/internal/stack/stacks"
	"temper/internal/task"
	"temper/test/mutate"
)

const internal = "../../internal/"

// fixtures returns the files of the scenarios whose names end so.
func fixtures(t *testing.T, endings ...string) (texts []string) {
	t.Helper()
	for _, script := range mutate.Files(t, "../*/testdata/*.txtar") {
		for _, file := range txtar.Parse([]byte(script)).Files {
			if lint.HasSuffix(file.Name, endings...) {
				texts = append(texts, string(file.Data))
			}
		}
	}
	return texts
}

func unmasked(text string) string { return text }

func saved(file, text string) string {
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		panic(err)
	}
	return file
}

func settings(name string) func(string) {
	return func(text string) {
		_, _ = config.Load(config.Paths{Config: os.DevNull + "-none"}, func(asked string) (io.ReadCloser, error) {
			if asked != name {
				return nil, fs.ErrNotExist
			}
			return io.NopCloser(strings.NewReader(text)), nil
		}, ".", "")
	}
}

func TestMutatedInputs(t *testing.T) {
	dir, languages := t.TempDir(), stacks.All()
	literals := func(pkg, having string) []string { return mutate.Literals(t, internal+pkg+"/*_test.go", having) }
	toml := append(fixtures(t, ".toml"), literals("config", "=")...)
	prose := slices.Concat(fixtures(t, ".md"), literals("markdown", ""), literals("source", "#"))
	logs := append(mutate.Literals(t, internal+"stack/stacks/report_test.go", "\n"), literals("condense", "")...)
	for name, parser := range map[string]struct {
		seeds []string
		parse func(string)
	}{
		"temper.toml":  {toml, settings("temper.toml")},
		".doobee.json": {append(fixtures(t, ".doobee.json"), literals("config", `{"`)...), settings(".doobee.json")},
		"editing settings": {toml, func(text string) {
			_ = config.Edit(saved(dir+"/config.toml", text), config.Changes{
				"agent.name": `"claude"`, "max_iterations": config.Literal(text),
			})
		}},
		"specs": {append(fixtures(t, ".md"), literals("source", "#")...), func(text string) {
			if spec, err := source.ParseSpec("spec.md", text); err == nil {
				new(source.Plan).Include("spec", spec)
			}
		}},
		"templates": {mutate.Files(t, internal+"source/templates/*"), func(text string) {
			_, _ = source.DraftTemplate("own.md", text)
			if template, err := source.ParseTemplate("own.yaml", text); err == nil {
				_, _ = template.Fill([]string{"file=a", "name=b"})
				_, _ = template.Fill(nil)
			}
		}},
		"workflows": {append(fixtures(t, "workflow.yaml"), literals("source", "steps:")...), func(text string) {
			if plan, err := source.ReadWorkflow(saved(dir+"/workflow.yaml", text)); err == nil {
				plan.Places()
			}
		}},
		"test reports": {logs, func(text string) {
			r := languages.Formats().NewReader("/project", unmasked)
			_, _ = io.WriteString(r, text)
			r.End()
			_ = report.ReadJUnit(r.Recorder, "JUnit XML", strings.NewReader(text))
			for _, format := range languages.Formats() {
				if format.ReadFile != nil {
					_ = format.ReadFile(r.Recorder, "runner", strings.NewReader(text))
				}
			}
			r.Excerpt(len(text) / 2)
		}},
		"Rust tests": {mutate.Literals(t, "../stacks/rust_test.go", "fn "), func(text string) {
			for _, build := range languages.Builds() {
				build.TestsIn("lib.rs", text)
			}
		}},
		"logs": {logs, func(text string) {
			if log, err := condense.Read(strings.NewReader(text)); err == nil {
				log.Text(len(text)/2, unmasked)
			}
		}},
		"plans and diffs": {
			append(mutate.Files(t, internal+"devops/impact/testdata/*"), literals("devops/impact", "\n")...),
			func(text string) { _, _ = impact.Assess(text) },
		},
		"custom agents": {append(literals("devops/specialist", "#"), fixtures(t, "README.md")...), func(text string) {
			_, _ = specialist.Parse("own", "README.md", text)
		}},
		"modules": {
			append(mutate.Files(t, internal+"devops/module/builtin/*"), fixtures(t, ".dops")...), func(text string) {
				if m, err := module.Parse("own.dops", text); err == nil {
					m.Violations(text)
				}
			},
		},
		"markdown": {prose, func(text string) {
			markdown.OwnLines(text)
			for _, render := range []func(string) string{
				markdown.Visible, markdown.StripInvisible, markdown.Literal, markdown.Code, markdown.Line,
				markdown.Prose,
			} {
				render(text)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mutate.Run(t, parser.seeds, parser.parse)
		})
	}
}

func TestMutatedAgentStreams(t *testing.T) {
	for name, build := range map[string]func(context.Context, agent.Config) (agent.Agent, error){
		"claude": claude.New, "codex": codex.New, "gemini": gemini.New, "opencode": opencode.New,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines, brief := mutate.Literals(t, internal+"agent/"+name+"/*_test.go", `{"type"`), agenttest.Config(t,
				task.AgentSpec{Model: map[string]string{"opencode": "gateway/claude-sonnet-5-6"}[name]})
			mutate.Run(t, append(lines, strings.Join(lines, "\n")), func(text string) {
				agenttest.Play(t, build, brief, agenttest.Tape{
					Stdout: lines[0] + "\n" + text, Stderr: text, Exit: len(text) % 2,
				})
			})
		})
	}
}

func TestMutatedConfigFiles(t *testing.T) {
	valid, err := txtar.ParseFile("../lint/testdata/valid.txtar")
	if err != nil {
		t.Fatal(err)
	}
	all := formats.All()
	for _, file := range valid.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			tree := fstest.MapFS{}
			for _, other := range valid.Files {
				tree[other.Name] = &fstest.MapFile{Data: other.Data}
			}
			// A chart's files are judged through its templates.
			paths := []string{file.Name, filepath.Join(filepath.Dir(file.Name), "templates/config.yaml")}
			mutate.Run(t, []string{string(file.Data)}, func(text string) {
				tree[file.Name].Data = []byte(text)
				report, _ := lint.Run(t.Context(), all, tree, paths)
				for _, finding := range report.Findings {
					// That is what a user sees of a panic.
					if strings.HasSuffix(finding.Rule, "/"+lint.RuleUnfinished) {
						panic(finding.String())
					}
				}
			})
		})
	}
}
