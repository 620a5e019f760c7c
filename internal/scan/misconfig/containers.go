package misconfig

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/scan"
)

func documents(f *lint.File) []*yml.Node {
	all, _ := yml.Parse(f, lint.Warning)
	return all
}

func isRoot(user string) bool {
	user, _, _ = strings.Cut(user, ":")
	return user == "root" || user == "0"
}

func privileged(f *lint.File, line int, who string) {
	report(f, scan.High, line, "privileged-container", who+" is privileged, and so can take over its host",
		"remove that, and add only the capabilities that it needs")
}

func capabilities(f *lint.File, who string, added []*yml.Node) {
	for _, capability := range added {
		if slices.Contains([]string{"ALL", "SYS_ADMIN", "SYS_MODULE"},
			strings.TrimPrefix(strings.ToUpper(capability.Text()), "CAP_")) {
			report(f, scan.High, capability.Line, "dangerous-capability", who+" has the capability "+
				capability.Text()+", which is as good as being privileged", "add only what it needs")
		}
	}
}

func mount(f *lint.File, line int, who, source string) {
	if source != "" &&
		(slices.Contains([]string{"/", "/etc", "/root", "/proc", "/var/run", "/run"}, path.Clean(source)) ||
			lint.HasSuffix(source, "/docker.sock", "/containerd.sock")) {
		report(f, scan.High, line, "host-mount", who+" mounts the host's "+source, "mount only the files that it needs")
	}
}

func sharesHost(f *lint.File, line int, who, key string) {
	report(f, scan.Medium, line, "host-namespace", who+" shares a namespace with its host, by "+key, "remove "+key)
}

func kubernetes(f *lint.File) {
	for _, document := range documents(f) {
		name := document.Text("kind") + " " + document.Text("metadata", "name")
		// A pod's spec is told by its containers, so that those within lists and custom resources are found too.
		document.Walk(func(n *yml.Node) {
			if n.Get("containers").Is(yml.List) {
				pod(f, strings.TrimSpace(name), n)
			}
			rbac(f, n)
		})
	}
}

func pod(f *lint.File, name string, spec *yml.Node) {
	for _, key := range []string{"hostPID", "hostIPC", "hostNetwork"} {
		if spec.True(key) {
			sharesHost(f, spec.At(key), name, key)
		}
	}
	for _, volume := range spec.List("volumes") {
		mount(f, volume.At("hostPath", "path"), name, volume.Text("hostPath", "path"))
	}
	for _, container := range slices.Concat(spec.List("containers"), spec.List("initContainers")) {
		who, own := fmt.Sprintf("the container %s of %s", container.Text("name"),
			name), container.Get("securityContext")
		setting := func(key string) *yml.Node { return cmp.Or(own.Get(key), spec.Get("securityContext", key)) }
		if own.True("privileged") {
			privileged(f, own.At("privileged"), who)
		}
		capabilities(f, who, own.List("capabilities", "add"))
		const hint = "set runAsNonRoot: true and a runAsUser in its securityContext"
		if user := setting("runAsUser"); user.Text() == "0" {
			report(f, scan.High, user.Line, "root-container", who+" runs as root", hint)
		} else if user == nil && !setting("runAsNonRoot").True() {
			report(f, scan.Medium, container.Line, "root-container",
				who+" runs as root unless its image says otherwise", hint)
		}
	}
}

func compose(f *lint.File) {
	for _, document := range documents(f) {
		for _, entry := range document.Entries("services") {
			who, service := "the service "+entry.Key, entry.Value
			if service.True("privileged") {
				privileged(f, service.At("privileged"), who)
			}
			if isRoot(service.Text("user")) {
				report(f, scan.High, service.At("user"), "root-container", who+" runs as root", "name another user")
			}
			capabilities(f, who, service.List("cap_add"))
			for _, key := range []string{"pid", "ipc", "network_mode"} {
				if service.Text(key) == "host" {
					sharesHost(f, service.At(key), who, key)
				}
			}
			for _, volume := range service.List("volumes") {
				if source, _, mapped := strings.Cut(volume.Text(), ":"); mapped || volume.Has("source") {
					mount(f, volume.Line, who, cmp.Or(source, volume.Text("source")))
				}
			}
		}
	}
}

// dockerfile looks at the user of the last stage, which it may have from a stage that it is built on.
func dockerfile(f *lint.File) {
	parsed, err := parser.Parse(strings.NewReader(f.Text))
	if err != nil {
		f.Error(1, "syntax", err.Error(), "")
		return
	}
	type stage struct {
		user string
		line int
	}
	stages, last := map[string]*stage{}, &stage{}
	for _, instruction := range parsed.AST.Children {
		switch argument := instruction.Next; {
		case argument == nil:
		case strings.EqualFold(instruction.Value, "from"):
			last = &stage{line: instruction.StartLine}
			if base, known := stages[strings.ToLower(argument.Value)]; known {
				*last = *base
			} else if lint.HasSuffix(argument.Value, "nonroot", "rootless") ||
				strings.Contains(argument.Value, "unprivileged") {
				last.user = "the image's own"
			}
			if as := argument.Next; as != nil && as.Next != nil {
				stages[strings.ToLower(as.Next.Value)] = last
			}
		case strings.EqualFold(instruction.Value, "user"):
			last.user, last.line = argument.Value, instruction.StartLine
		}
	}
	const hint = "end with USER and a user other than root"
	if isRoot(last.user) {
		report(f, scan.High, last.line, "root-container", "the image runs as root", hint)
	} else if last.user == "" && last.line > 0 {
		report(f, scan.Medium, last.line, "root-container",
			"the image runs as root unless its base says otherwise", hint)
	}
}
