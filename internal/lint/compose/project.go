package compose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/dockerfile"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

// A project is a file with those that it is read together with.
type project struct {
	file *lint.File
	root *yml.Node
	// sure are the layers that Compose reads with it, and possible those that it may be told to.
	sure, possible layers
	// isWhole is true if nothing else may supply what is missing.
	isWhole bool
}

func checkProject(f *lint.File, root *yml.Node) {
	p := project{file: f, root: root}
	var isKnown bool
	p.sure, p.possible, isKnown = layersOf(f, root)
	if !isKnown || len(p.sure) == 1 && !isWhole(f) {
		return
	}
	p.isWhole = isWhole(f) && !mayBeMerged(f)
	if !p.isWhole {
		p.sure = slices.Concat(p.possible, p.sure)
	}
	for _, pair := range root.Entries("services") {
		p.checkService(pair)
		p.checkBuild(pair.Key, pair.Value.Get("build"))
	}
	for section, sources := range map[string]string{
		"secrets": "file environment", "configs": "file environment content",
	} {
		for _, pair := range root.Entries(section) {
			if isWhole(f) && len(pair.Value.Given("external driver")) == 0 && pair.Value.Get("content") == nil {
				shape.ExactlyOne(f, pair.Value, pair.Key, sources)
			}
		}
	}
	p.checkCycles()
	p.checkPorts()
}

// lacks reports something that is missing. It is a warning where another file may supply it.
func (p project) lacks(line int, rule, message, hint string) {
	if p.isWhole {
		p.file.Error(line, rule, message, hint)
	} else {
		p.file.WarnBroken(line, rule, message, hint)
	}
}

func (p project) checkService(pair yml.Pair) {
	service := pair.Value
	isMade := func(field string) bool { return p.sure.has("services", pair.Key, field) }
	if service.Is(yml.Map) && !slices.ContainsFunc([]string{"image", "build", "extends", "provider"}, isMade) {
		p.lacks(pair.Line, "missing-field", "the service "+pair.Key+" needs image or build", "add one of them")
	}
	for section, field := range map[string]string{
		"services": "depends_on", "networks": "networks", "secrets": "secrets", "configs": "configs",
		"models": "models",
	} {
		for _, used := range names(service.Get(field)) {
			if used.Value.Text("required") != "false" && (section != "networks" || used.Key != "default") {
				p.need(section, used.Key, used.Line)
			}
		}
	}
	for _, used := range service.Entries("depends_on") {
		has := func(field string) bool { return p.sure.has("services", used.Key, field) }
		if used.Value.Text("condition") == "service_healthy" && has("image") &&
			!slices.ContainsFunc([]string{"healthcheck", "build", "extends"}, has) {
			p.file.Dangling(used.Line, true, "the service "+used.Key+" has no healthcheck to wait for",
				"add one, unless its image has its own")
		}
	}
	for _, link := range service.List("links") {
		name, _, _ := strings.Cut(link.Value, ":")
		p.need("services", name, link.Line)
	}
	if name, ok := strings.CutPrefix(service.Text("network_mode"), "service:"); ok {
		p.need("services", name, service.At("network_mode"))
	}
	if !service.Has("extends", "file") {
		p.need("services", service.Text("extends")+service.Text("extends", "service"), service.At("extends"))
	}
	for _, volume := range service.List("volumes") {
		source, _, isPair := strings.Cut(volume.Value, ":")
		switch {
		case isPair && len(source) > 1 && !strings.ContainsAny(source[:1], `./~\`):
			p.need("volumes", source, volume.Line)
		case volume.Text("type") == "volume":
			p.need("volumes", volume.Text("source"), volume.Line)
		case isPair && strings.HasPrefix(source, "./") && path.Ext(path.Base(source)[1:]) != "":
			// Docker would make a folder of it.
			p.needFile(source, volume.Line, false)
		}
	}
}

// names reads a mapping by name, a list of names, or a list of mappings that have a source.
func names(n *yml.Node) []yml.Pair {
	pairs := slices.Clone(n.Entries())
	for _, item := range n.List() {
		pairs = append(pairs, yml.Pair{Key: item.Text() + item.Text("source"), Line: item.Line})
	}
	return pairs
}

func (p project) need(section, name string, line int) {
	if name != "" && !strings.Contains(name, "$") && !p.sure.has(section, name) {
		p.lacks(line, "undefined", fmt.Sprintf("%q is not among the file's %s", name, section),
			p.file.Suggest(name, slices.Values(p.sure.keys(section)), "define it under the top-level "+section))
	}
}

// needFile returns the path of a file or folder of the project, or "" if that is not there.
func (p project) needFile(name string, line int, evident bool) string {
	found := path.Join(path.Dir(p.file.Path), name)
	if strings.ContainsAny(name, "$:~") || path.IsAbs(name) || strings.HasPrefix(p.file.FromTop(found), "..") {
		return ""
	}
	if !p.file.Exists(found) {
		p.file.Dangling(line, evident, "there is no "+path.Clean(name), "give its path from this file's folder")
		return ""
	}
	return found
}

func (p project) checkBuild(service string, build *yml.Node) {
	field := func(name string) string {
		return cmp.Or(build.Text(name), p.sure.get("services", service, "build", name).Text())
	}
	context := cmp.Or(build.Text(), field("context"))
	for _, layer := range p.sure {
		context = cmp.Or(context, layer.Text("services", service, "build"))
	}
	context, name := cmp.Or(context, "."), cmp.Or(field("dockerfile"), "Dockerfile")
	if !build.Has() || field("dockerfile_inline") != "" || path.IsAbs(name) ||
		p.sure.has("services", service, "extends") ||
		p.needFile(context, build.At("context"), true) == "" {
		return
	}
	if name == "Dockerfile" && p.file.Exists(path.Join(path.Dir(p.file.Path), context, "dockerfile")) {
		name = "dockerfile"
	}
	file, target := p.needFile(path.Join(context, name), build.At("dockerfile"), true), field("target")
	if file == "" || target == "" || strings.Contains(target, "$") {
		return
	}
	if stages, ok := dockerfile.Stages(p.file, file); ok && !slices.Contains(stages, strings.ToLower(target)) {
		p.file.Dangling(build.At("target"), true, fmt.Sprintf("%s has no stage %q", path.Join(context, name), target),
			p.file.Suggest(target, slices.Values(stages), "name a stage there with FROM … AS "+target))
	}
}

func (p project) checkCycles() {
	services := p.root.Get("services")
	cycle := shape.Cycle(slices.Collect(services.Keys()), func(name string) (needs []string) {
		for _, layer := range p.sure {
			for _, used := range names(layer.Get("services", name, "depends_on")) {
				needs = append(needs, used.Key)
			}
		}
		return needs
	})
	if cycle != nil {
		p.lacks(services.At(cycle[0], "depends_on"), "cycle",
			"services depend on each other: "+strings.Join(cycle, " -> "), "remove one of the dependencies")
	}
}

// checkPorts reports two services of this file that publish one port, unless a profile may keep them apart.
func (p project) checkPorts() {
	taken := map[string]string{}
	for _, pair := range p.root.Entries("services") {
		if p.sure.has("services", pair.Key, "profiles") {
			continue
		}
		for _, port := range pair.Value.List("ports") {
			mapping, protocol, _ := strings.Cut(port.Value, "/")
			host := cmp.Or(mapping[:max(strings.LastIndex(mapping, ":"), 0)],
				port.Text("host_ip")+port.Text("published"))
			key := host + "/" + cmp.Or(protocol, port.Text("protocol"), "tcp")
			if host == "" || strings.ContainsAny(host, "$-") || lint.HasSuffix(":"+host, ":", ":0") {
				continue
			}
			if other := cmp.Or(taken[key], pair.Key); other != pair.Key {
				p.file.WarnBroken(port.Line, "conflict",
					fmt.Sprintf("the service %s has the port %s already", other, host),
					"publish another one")
			}
			taken[key] = pair.Key
		}
	}
}
