package configs

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"temper/internal/app/ask"
	"temper/internal/app/scope"
	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/llm"
	"temper/internal/proc"
	"temper/internal/task"
)

// noModule is the model's answer for a request that is about no config file.
const noModule = "none"

// chooseModule returns the module for a prompt, given those that its words fit. Most requests name a service or an
// environment and no format, so the project's files that have the prompt's words count too.
func chooseModule(
	ctx context.Context, p *scope.Project, tab *ask.Tab, lib module.Library, prompt string, fitting []module.Module,
) (string, error) {
	unfit := task.Invalid("no module fits this prompt", "for work on code, temper run "+
		proc.Quote(task.Headline(prompt, 80))+"; for a config, name its module with --module")
	mayBeOther := len(fitting) == 0 || lib.AsksForOther(prompt)
	if len(fitting) == 1 && !mayBeOther && (wantsNew().MatchString(prompt) ||
		strings.Contains(strings.ToLower(prompt), fitting[0].Name)) {
		return fitting[0].Name, nil
	}
	files, formats, err := likelyFiles(ctx, p, prompt)
	if err != nil {
		return "", err
	}
	isUsed := func(m module.Module) bool { return slices.Contains(formats, m.Name) }
	if !slices.ContainsFunc(fitting, isUsed) {
		fitting = append(slices.Clip(fitting), slices.DeleteFunc(lib.Sorted(), func(m module.Module) bool {
			return !isUsed(m)
		})...)
	}
	switch {
	case len(fitting) == 0:
		return "", unfit
	case len(fitting) == 1 && !mayBeOther:
		return fitting[0].Name, nil
	case mayBeOther:
		none := module.Module{Name: noModule, Description: "It is about code, or another kind of file."}
		fitting = append(fitting, none)
	}
	names, listed := describeModules(fitting)
	if len(files) > 0 {
		listed += "\n\nThese files of the project have its words: " + p.Mask(strings.Join(files, ", "))
	}
	reply, err := tab.Text(ctx, p, llm.Request{
		Messages: []llm.Message{
			{Text: "Which one kind of file does this request ask to write or change?\n\n" + prompt + "\n\n" + listed},
		},
		Schema: fmt.Appendf(nil,
			`{"type":"object","additionalProperties":false,"required":["module"],`+
				`"properties":{"module":{"type":"string","enum":%s}}}`, names),
	})
	var chosen struct{ Module string }
	if err == nil {
		err = json.Unmarshal([]byte(reply), &chosen)
	}
	if chosen.Module == noModule {
		return "", unfit
	}
	return chosen.Module, err
}

// likelyFiles returns the few config files that a prompt is most likely about, and their formats.
func likelyFiles(ctx context.Context, p *scope.Project, prompt string) (files, formats []string, _ error) {
	const most = 8
	paths, err := p.Checkout.Files(ctx)
	if err != nil {
		return nil, nil, err
	}
	project := os.DirFS(p.Checkout.Root)
	ranked := devops.Rank(prompt, project, devops.ConfigPaths(p.Formats, paths))
	for _, match := range ranked[:min(len(ranked), 3*most)] {
		if match.Score > ranked[0].Score/2 && (match.InPath || match.Words > 1) {
			files = append(files, match.Path)
		}
	}
	known, err := devops.Identify(ctx, p.Formats, project, files)
	files = slices.DeleteFunc(files, func(name string) bool { return known[name] == "" })
	files = files[:min(len(files), most)]
	for _, name := range files {
		formats = append(formats, known[name])
	}
	return files, formats, err
}
