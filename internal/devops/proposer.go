package devops

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"temper/internal/agent/browse"
	"temper/internal/devops/files"
	"temper/internal/devops/module"
	"temper/internal/lint"
	"temper/internal/llm"
	"temper/internal/secret"
	"temper/internal/task"
)

//go:embed prompts/propose.tmpl
var proposePrompt string

// A Proposer is the agent that asks a model for edits, and puts them into a Draft. The model may look around first.
type Proposer struct {
	Draft   *Draft
	Client  llm.Client
	Module  module.Module
	Spec    task.ConfigSpec
	Goal    string
	Policy  Policy
	Formats []lint.Format
	Masker  *secret.Masker
	// Paths are the project's files, and Docs the module's documentation.
	Paths []string
	Docs  string
	// Guidance is a specialist's.
	Guidance []task.Instruction

	// existing are the user's files that the module is about, chosen those to show at first, and wanted those that a
	// reply has turned out to need.
	existing, chosen, wanted []string
	// generators has the secretGenerator of each folder's kustomization.
	generators map[string]string
}

// defaultPath returns the file that a reply is about if it names none.
func (p *Proposer) defaultPath() string {
	first := p.Module.Place(p.Module.Outputs[0], p.Policy.From, p.Spec.Inputs)
	if len(p.Spec.Files) > 0 {
		return p.Spec.Files[0]
	} else if len(p.existing) == 1 && path.Ext(p.existing[0]) == path.Ext(first) ||
		len(p.existing) == 1 && lint.HasSuffix(first, ".yml", ".yaml") {
		return p.existing[0]
	}
	return first
}

// Turn asks the model once. A reply that cannot be used changes nothing, and is the turn's failure.
func (p *Proposer) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	if p.existing == nil {
		if err := p.detect(ctx); err != nil {
			return task.Reply{}, err
		}
	}
	shown, err := p.filesToShow()
	if err != nil {
		return task.Reply{}, err
	}
	configMasker := p.Masker.ConfigMasker()
	request, err := p.request(shown, configMasker, turn.Prompt)
	if err != nil {
		return task.Reply{}, err
	}
	request.OnText = func(string) { turn.Observe(task.Event{Kind: task.EventAlive}) }
	// A module's data goes to files of its own, and a small project has nothing more to show.
	isUnseen := func(name string) bool { return shown[name].Hash == "" }
	if p.Module.Schema == nil && slices.ContainsFunc(p.Paths, isUnseen) {
		request.Tools = browse.Tools()
	}
	answer, err := browser{p, configMasker, shown, map[string]bool{}}.converse(ctx, request, turn)
	if failure, known := errors.AsType[*llm.Error](err); known &&
		(failure.Kind == llm.CutOff || failure.Kind == llm.Malformed) {
		return task.Reply{Failure: failure.Cause}, nil
	} else if err != nil {
		return task.Reply{}, p.Client.Explain(err)
	}
	if strings.Trim(answer, " \n`*.") == "KEEP" && len(p.Draft.Files) > 0 {
		return task.Reply{Message: "Kept the files as they are\n" + task.ClaimComplete.Marker()}, nil
	}
	changed, err := p.applyReply(ctx, answer, shown, configMasker)
	if err != nil {
		problem := task.Explain(err)
		return task.Reply{Failure: strings.TrimSuffix(problem.Cause+" ("+problem.Try+")", " ()")}, nil
	}
	return task.Reply{Message: "Proposed " + strings.Join(changed, ", ") + "\n" + task.ClaimComplete.Marker()}, nil
}

func (p *Proposer) request(shown Files, configMasker *secret.ConfigMasker, prompt string) (llm.Request, error) {
	var user, system strings.Builder
	for _, file := range shown {
		configMasker.Learn(plain(file.Text))
	}
	fmt.Fprintf(&user, "# The project\n\n%s\n\n",
		p.Masker.Mask(cmp.Or(task.Some(p.listing(shown), maxListed), "It has no files yet.")))
	if p.Policy.From != "." {
		fmt.Fprintf(&user, "The user is in the folder %s. Paths start at the project's top.\n\n", p.Policy.From)
	}
	for _, name := range shown.Paths() {
		fmt.Fprintf(&user, "FILE: %s\n````\n%s````\n\n", name, configMasker.Cover(plain(shown[name].Text)))
	}
	values := map[string]string{
		"existingContent": "", "projectContext": "", "context7Docs": "", "outputPath": p.Policy.From,
	}
	for name, value := range p.Module.Inputs {
		values[name] = cmp.Or(p.Spec.Inputs[name], value, "(the "+name+" that the request gives)")
	}
	guidance := p.Module.Prompt
	if len(p.existing) > 0 {
		guidance = cmp.Or(p.Module.UpdatePrompt, guidance)
	}
	for _, one := range p.Guidance {
		system.WriteString(one.Text + "\n\n")
	}
	err := template.Must(template.New("").Parse(proposePrompt)).Execute(&system, struct {
		Module, Docs, Only, Usual string
		Data, Proposed            bool
	}{
		module.Fill(guidance, values), p.Docs, strings.Join(p.Spec.Files, ", "), p.defaultPath(),
		p.Module.Schema != nil, len(p.Draft.Files) > 0,
	})
	return llm.Request{
		System: system.String(), Messages: []llm.Message{{Text: user.String() + prompt}}, Schema: p.Module.Schema,
	}, err
}

func (p *Proposer) proposals(reply string) (all []proposal, _ error) {
	if p.Module.Schema == nil {
		return parseReply(reply, p.defaultPath())
	}
	for _, output := range p.Module.Outputs {
		text, err := output.Render(reply, p.Spec.Inputs)
		if err != nil {
			return nil, err
		} else if text != "" {
			all = append(all, proposal{
				path: p.Module.Place(output, p.Policy.From, p.Spec.Inputs), whole: text, rendered: true,
			})
		}
	}
	return all, nil
}

// applyReply puts all of a reply into the draft, or none of it, and returns its paths.
func (p *Proposer) applyReply(
	ctx context.Context, reply string, shown Files, configMasker *secret.ConfigMasker,
) ([]string, error) {
	proposals, err := p.proposals(reply)
	if err != nil {
		return nil, err
	}
	taken := Files{}
	for _, one := range proposals {
		name := path.Clean(strings.TrimSpace(one.path))
		if _, seen := shown[name]; !seen && path.Dir(name) == "." && !slices.Contains(p.Spec.Files, name) {
			name = p.Module.Place(module.Output{Path: name}, p.Policy.From, nil)
		}
		if _, seen := shown[name]; seen {
			p.wanted = task.Union(p.wanted, []string{name})
		}
		file, again := taken[name]
		if !again {
			file = shown[name]
		}
		// An edit that quotes lines of a file needs no more of it than a search has shown.
		if file.Hash == "" && len(one.edits) > 0 && one.edits[0].search != "" && slices.Contains(p.Paths, name) &&
			p.mayShow(name) {
			file, _ = p.Draft.read(name) // The edit reports one that cannot be read.
			shown[name], p.wanted = file, task.Union(p.wanted, []string{name})
			configMasker.Learn(plain(file.Text))
		}
		taken[name], err = p.edit(name, file, one, configMasker)
		if err != nil {
			return nil, err
		}
	}
	if err := p.checkPolicy(ctx, taken); err != nil {
		return nil, err
	}
	for name := range taken {
		if before, there := shown[name]; there && before.Hash == before.Base {
			if err := p.Draft.Blobs.KeepBlob(ctx, before.Hash, before.Text); err != nil {
				return nil, err
			}
		}
	}
	for name, file := range taken {
		p.Draft.Files[name] = file
		if file.Hash == file.Base {
			delete(p.Draft.Files, name)
		}
	}
	return taken.Paths(), nil
}

// canonicalName is the same for the names that a tool takes for one file, such as compose.yaml and docker-compose.yml.
func canonicalName(name string) string {
	folder, base := path.Split(name)
	base = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(base), "docker-"), "gnu")
	return folder + strings.Replace(base, ".yaml", ".yml", 1)
}

// edit returns a file as a proposal leaves it. One without a Hash has not been shown.
func (p *Proposer) edit(name string, file File, one proposal, configMasker *secret.ConfigMasker) (File, error) {
	if len(p.Spec.Files) > 0 && !slices.Contains(p.Spec.Files, name) {
		return file, fmt.Errorf("only %s may change, and not %s", strings.Join(p.Spec.Files, " and "), name)
	}
	if err := p.Policy.Check(name, 0, p.Module, true); err != nil {
		return file, err
	}
	if file.Hash == "" {
		if there, err := p.Draft.read(name); err != nil {
			return file, err
		} else if there.Hash != "" {
			p.wanted = append(p.wanted, name)
			return file, errors.New(name + " is there already, and is now shown above; reply with edits to it")
		} else if at := slices.IndexFunc(p.Paths, func(other string) bool {
			return other != name && canonicalName(other) == canonicalName(name)
		}); at >= 0 && len(p.Spec.Files) == 0 {
			p.wanted = append(p.wanted, p.Paths[at])
			return file, fmt.Errorf("%s would hide %s, or be taken for it; reply with edits to that", name, p.Paths[at])
		}
	}
	covered := configMasker.Cover(plain(file.Text))
	text := covered
	if file.Base == "" && one.edits == nil {
		text = "" // A file that is only proposed has nothing of the user's to lose.
	}
	text, err := one.applyTo(text)
	if err == nil {
		text, err = configMasker.Uncover(covered, text)
	}
	if err != nil {
		return file, fmt.Errorf("%s: %w", name, err)
	}
	file.Text = restoreEncoding(file.Text, text)
	if file.Base == "" {
		file.Text = ordered(p.Module.Name, name, file.Text)
	}
	file.Hash, file.Module = files.Hash(file.Text), p.Module.Name
	return file, nil
}

func (p *Proposer) checkPolicy(ctx context.Context, taken Files) error {
	all := Files{}
	maps.Copy(all, p.Draft.Files)
	maps.Copy(all, taken)
	isConfig, err := all.Configs(ctx, p.Formats, p.Draft.Root.FS())
	for _, name := range taken.Paths() {
		if err == nil {
			err = p.Policy.Check(name, len(taken[name].Text), p.Module, isConfig[name])
		}
	}
	return err
}
