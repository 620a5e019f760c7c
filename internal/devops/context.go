package devops

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/devops/module"
	"temper/internal/library"
	"temper/internal/lint"
	"temper/internal/lint/kustomize"
	"temper/internal/task"
)

// What the model is shown of the project at first is bounded, but for the files that the user names.
const (
	maxShown      = 16
	maxShownBytes = 200 << 10
	maxListed     = 150
)

// Identify returns the format that the linters take each of the paths for, where they know it.
func Identify(ctx context.Context, formats []lint.Format, project fs.FS, paths []string) (map[string]string, error) {
	formats = slices.Clone(formats)
	for i := range formats {
		formats[i].Check = func(*lint.File) {}
	}
	report, err := lint.Run(ctx, formats, project, paths)
	known := map[string]string{}
	for _, file := range report.Files {
		known[file.Path] = file.Format
	}
	return known, err
}

// Configs says which of the files are config files. One that the user has is known by what it holds now, so that no
// other file can be made into one. A new one is known by what is proposed, or as YAML beside a kustomization.
func (f Files) Configs(ctx context.Context, formats []lint.Format, project fs.FS) (map[string]bool, error) {
	added := maps.Clone(f)
	maps.DeleteFunc(added, func(_ string, file File) bool { return file.Base != "" })
	project = added.Over(project)
	known, err := Identify(ctx, formats, project, f.Paths())
	isConfig := map[string]bool{}
	for name := range f {
		beside, _ := fs.ReadDir(project, path.Dir(name)) // Then there is no kustomization.
		isConfig[name] = known[name] != "" || lint.HasSuffix(name, ".yaml", ".yml") &&
			slices.ContainsFunc(beside, func(e fs.DirEntry) bool { return kustomize.IsKustomization(e.Name()) })
	}
	return isConfig, err
}

// detect finds the module's files, and chooses those to show: by the goal's words, and then the nearest to the user.
// Where the user's folder has any of the module's files, they are all that count.
func (p *Proposer) detect(ctx context.Context) error {
	const mostTried = 2000
	project := p.Draft.Root.FS()
	isModules := func(name string) bool { return module.MatchAny(p.Module.Detect, p.Policy.From, name) }
	found := slices.DeleteFunc(slices.Clone(p.Paths), func(name string) bool { return !isModules(name) })
	distance := func(name string) int {
		way, _ := filepath.Rel(p.Policy.From, name)
		return strings.Count(way, "/")
	}
	slices.SortStableFunc(found, func(a, b string) int { return distance(a) - distance(b) })
	var ranked []Match
	if len(p.Spec.Files) == 0 {
		ranked = Rank(p.Goal, project, task.Union(found, ConfigPaths(p.Formats, p.Paths)))
	}
	var likely []string
	for _, match := range ranked[:min(len(ranked), mostTried/10)] {
		likely = append(likely, match.Path)
	}
	found = task.Union(slices.DeleteFunc(slices.Clone(likely), func(name string) bool { return !isModules(name) }),
		found[:min(len(found), mostTried)])
	formats, err := Identify(ctx, p.Formats, project, slices.Concat(found, likely, p.Spec.Files))
	p.existing = append([]string{}, slices.DeleteFunc(found, func(name string) bool {
		// The built-in module for Kubernetes looks at all YAML.
		return p.Module.Origin == library.BuiltIn &&
			formats[name] != p.Module.Name && (formats[name] != "" || p.Module.Name == "kubernetes")
	})...)
	if near := slices.DeleteFunc(slices.Clone(p.existing), func(name string) bool {
		return !task.Holds(p.Policy.From, name)
	}); len(near) > 0 {
		p.existing = near
	}
	p.chosen = p.choose(ranked[:len(likely)], formats)
	return err
}

// choose returns the files to show, in the order in which they are to be kept.
func (p *Proposer) choose(ranked []Match, formats map[string]string) (chosen []string) {
	const leaders, mostNamesakes = 3, 6
	has := func(name string) bool { return slices.Contains(p.Paths, name) }
	for _, name := range p.Spec.Files {
		chosen = append(chosen, neighbours(name, cmp.Or(formats[name], p.Module.Name), has)...)
	}
	// What is deployed to a cluster may be set in a manifest, an overlay or a chart.
	cluster := []string{"kubernetes", "kustomize", "helm"}
	var likely []string
	namesakes := map[string]int{}
	for _, match := range ranked {
		format, base := formats[match.Path], path.Base(match.Path)
		isKin := format == p.Module.Name || slices.Contains(cluster, p.Module.Name) && slices.Contains(cluster, format)
		fits := isKin && task.Holds(p.Policy.From, match.Path) || slices.Contains(p.existing, match.Path)
		// A few files of one name show what all the others are like.
		if fits && (len(likely) == 0 || match.Score > ranked[0].Score/2) && namesakes[base] < mostNamesakes {
			namesakes[base]++
			likely = append(likely, match.Path)
		}
	}
	// Where the words point at a few of many files, the others would only cost tokens.
	if len(p.existing) <= maxShown || len(likely) == 0 && len(p.Spec.Files) == 0 {
		likely = task.Union(likely, p.existing)
	}
	for i, name := range likely {
		chosen = append(chosen, name)
		if i < leaders {
			chosen = append(chosen, neighbours(name, formats[name], has)...)
		}
		if i == 0 && (formats[name] == "kubernetes" || formats[name] == "kustomize") {
			chosen = append(chosen, p.manifestsBeside(name, ranked)...)
		}
	}
	if len(chosen) == 0 {
		chosen = neighbours(p.defaultPath(), p.Module.Name, has)
	}
	return task.Union(chosen)
}

// manifestsBeside returns a few of the files that are applied together with one, the likeliest first.
func (p *Proposer) manifestsBeside(name string, ranked []Match) []string {
	const most = 6
	var names []string
	for _, match := range ranked {
		names = append(names, match.Path)
	}
	names = task.Union(slices.DeleteFunc(append(names, p.Paths...), func(other string) bool {
		return path.Dir(other) != path.Dir(name) || !lint.HasSuffix(other, ".yaml", ".yml")
	}))
	if !slices.ContainsFunc(names, kustomize.IsKustomization) {
		return nil
	}
	return names[:min(len(names), most)]
}

// filesToShow returns the files that the model is to see.
func (p *Proposer) filesToShow() (Files, error) {
	shown, size := Files{}, 0
	needed := slices.Concat(p.Spec.Files, p.wanted, p.Draft.Files.Paths())
	for i, name := range slices.Concat(needed, p.chosen) {
		if i >= len(needed) && len(shown) >= maxShown {
			break
		}
		file, err := p.Draft.read(name)
		if strings.Contains(file.Text, "\x00") {
			err = task.Invalid(name+" is not text in UTF-8", "")
		}
		switch {
		case err != nil && i < len(needed):
			return nil, err
		case err == nil && file.Hash != "" && p.mayShow(name) &&
			(i < len(needed) || size+len(file.Text) <= maxShownBytes):
			shown[name], size = file, size+len(file.Text)
		}
	}
	return shown, nil
}

// listing returns the paths that the model is told of: those beside the files that it is shown, and those at the top.
func (p *Proposer) listing(shown Files) []string {
	dirs := map[string]bool{p.Policy.From: true}
	for name := range shown {
		dirs[path.Dir(name)] = true
	}
	var beside, top []string
	for _, name := range p.Paths {
		if dirs[path.Dir(name)] && len(beside) < maxListed*2/3 {
			beside = append(beside, name)
		} else if strings.Count(name, "/") <= 1 {
			top = append(top, name)
		}
	}
	return append(beside, top...)
}
