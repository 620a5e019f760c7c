// Package kubernetes lints manifests as an API server with strict field validation would.
package kubernetes

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/kustomize"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

//go:generate go run ../shape/derive
var (
	//go:embed derived.shape
	derived string
	//go:embed own.shape
	own string
)

var schema = sync.OnceValue(func() *shape.Schema {
	return shape.New(shape.Dialect{Rules: rules(), NullIsAbsent: true, OldBools: true, Opaque: isPlaceholder},
		derived, own)
})

// kinds lists the kinds of each stable API version.
var kinds = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, name := range schema().Names() {
		if version, kind, ok := strings.Cut(name, ":"); ok {
			all[version] = append(all[version], kind)
		}
	}
	return all
})

var (
	hasVersion = lazy.Regexp(`(?m)^["']?apiVersion["']?:[ \t]*["']?(\S+/v\d|v1\b|apps\b)`)
	hasKind    = lazy.Regexp(
		`(?m)^kind:[ \t]*` +
			`(Deployment|StatefulSet|DaemonSet|Service|Pod|ConfigMap|Secret|Ingress|Job|CronJob|Namespace)\s*$`)
	placeholder = lazy.Regexp(
		`\$[{(A-Z]|^\$|\{\{|[#%]\{|<%|__[A-Za-z][\w.-]*__|<[A-Za-z][\w .-]*>|%[A-Z][A-Z0-9_]+%|@[A-Za-z][\w.]*@`)
	unstable = lazy.Regexp(`^v\d(alpha|beta)\d$`)
)

// Name is the format's.
const Name = "kubernetes"

// Format returns the format of manifests.
func Format() lint.Format {
	return lint.Format{
		Name:       Name,
		Extensions: yml.Extensions(),
		Recognises: func(f *lint.File) bool {
			// One of the three keys may be missing or wrong, and that is to be reported.
			versioned := yml.HasKey(f.Text, "apiVersion") && yml.HasKey(f.Text, "kind", "metadata", "spec") &&
				(slices.Contains([]string{"k8s", "kubernetes", "manifests"}, path.Dir(f.Tail())) ||
					hasVersion().MatchString(f.Text) && yml.HasKey(f.Text, "kind", "metadata"))
			return (versioned || yml.HasKey(f.Text, "kind") &&
				yml.HasKey(f.Text, "apiVersion", "metadata") && hasKind().MatchString(f.Text)) &&
				!yml.IsTemplate(f.Text)
		},
		Check: check,
	}
}

func check(f *lint.File) {
	objects, _ := yml.Parse(f, lint.Error)
	if uses := kustomize.Uses(f, f.Path); len(uses) > 0 {
		checkKustomized(f, objects, uses)
		return
	}
	checkListed(f)
	if strings.Contains(f.Text, "$") && patchDirective().MatchString(f.Text) {
		f.MarkGap(1, f.Text, "a kustomization that applies it")
		return
	}
	isPatch := patchName().MatchString(f.Tail())
	if isPatch {
		f.Suppress(incomplete)
		f.Downgrade("invalid-value removed-api")
	}
	within := newScope(f, objects, map[string]bool{f.Path: true})
	for _, object := range objects {
		checkObject(f, object)
		if !isPatch {
			within.check(object)
		}
	}
}

// CheckObjects lints each manifest of a file by itself.
func CheckObjects(f *lint.File) {
	objects, _ := yml.Parse(f, lint.Error)
	for _, object := range objects {
		checkObject(f, object)
	}
}

func isPlaceholder(n *yml.Node) bool {
	return n.Tag != "" || n.Kind == yml.String && (strings.HasPrefix(n.Value, "ENC[") || hasPlaceholder(n.Value))
}

// hasPlaceholder knows the marks of shells, template engines, deployment servers and sed scripts.
func hasPlaceholder(text string) bool {
	return (strings.ContainsAny(text, "${<%@") || strings.Contains(text, "__")) && placeholder().MatchString(text)
}

func checkObject(f *lint.File, n *yml.Node) {
	version, kind := n.Text("apiVersion"), n.Text("kind")
	switch {
	case version == "" || kind == "":
		shape.Require(f, n, "every object", "apiVersion kind")
	case n.Has("sops"), isPlaceholder(n.Get("apiVersion")), isPlaceholder(n.Get("kind")):
		f.MarkTemplate()
	case strings.HasSuffix(kind, "List") && n.Get("items") != nil:
		for _, item := range n.List("items") {
			if kind == "List" || item.Has("kind") {
				checkObject(f, item)
			}
		}
	case schema().Defines(version + ":" + kind):
		schema().Check(f, n, version+":"+kind, kind)
		checkName(f, n, kind)
	case version == "v1" && slices.Contains([]string{"Config", "Binding", "Template", "Status"}, kind):
		// A kubeconfig, and others that are no stored objects.
	default:
		checkUnknown(f, n, version, kind)
	}
}

// checkUnknown tells a custom resource from a built-in one that is misnamed.
func checkUnknown(f *lint.File, n *yml.Node, version, kind string) {
	group, release, _ := strings.Cut(version, "/")
	var current []string
	builtIn := !strings.Contains(group, ".")
	for known, names := range kinds() {
		builtIn = builtIn || strings.HasPrefix(known, group+"/")
		if slices.Contains(names, kind) {
			current = append(current, known)
		}
	}
	slices.Sort(current)
	hint := "use apiVersion " + shape.Either(current)
	switch removedIn := removed(version, kind); {
	case removedIn != "":
		if current == nil {
			hint = "the kind has no successor; see the Kubernetes deprecation guide"
		}
		f.Error(n.At("apiVersion"), "removed-api",
			fmt.Sprintf("%s %s was removed in Kubernetes %s", version, kind, removedIn), hint)
	case !builtIn, current == nil && kinds()[version] == nil:
		checkCustom(f, n, version, kind)
	case unstable().MatchString(release) && strings.Contains(group, "."):
		f.Warn(n.At("apiVersion"), "unstable-api", version+" is not stable, so its fields are not checked", hint)
	case current != nil:
		f.Error(n.At("apiVersion"), "unknown-api", fmt.Sprintf("%s has no %s", version, kind), hint)
	default:
		f.Error(n.At("kind"), "unknown-api", fmt.Sprintf("%s has no kind %q", version, kind),
			f.Suggest(kind, slices.Values(kinds()[version]), "its kinds are "+strings.Join(kinds()[version], ", ")))
	}
}

// removed returns the release that stopped serving an API version, or "".
func removed(version, kind string) string {
	for _, gone := range []struct {
		release         string
		versions, kinds []string
	}{
		{
			"1.16", []string{"extensions/v1beta1"},
			[]string{"Deployment", "DaemonSet", "ReplicaSet", "NetworkPolicy", "PodSecurityPolicy"},
		},
		{"1.16", []string{"apps/v1beta1", "apps/v1beta2"}, nil},
		{"1.21", []string{"batch/v2alpha1"}, nil},
		{"1.22", []string{"extensions/v1beta1", "networking.k8s.io/v1beta1"}, []string{"Ingress", "IngressClass"}},
		{
			"1.22", []string{
				"rbac.authorization.k8s.io/v1beta1", "rbac.authorization.k8s.io/v1alpha1",
				"apiextensions.k8s.io/v1beta1", "apiregistration.k8s.io/v1beta1",
			}, nil,
		},
		{
			"1.22", []string{"admissionregistration.k8s.io/v1beta1"},
			[]string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
		},
		{
			"1.22", []string{"certificates.k8s.io/v1beta1", "coordination.k8s.io/v1beta1", "scheduling.k8s.io/v1beta1"},
			[]string{"CertificateSigningRequest", "Lease", "PriorityClass"},
		},
		{
			"1.22", []string{"storage.k8s.io/v1beta1"},
			[]string{"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"},
		},
		{
			"1.25", []string{
				"batch/v1beta1", "policy/v1beta1", "autoscaling/v2beta1", "discovery.k8s.io/v1beta1",
				"events.k8s.io/v1beta1", "node.k8s.io/v1beta1",
			}, nil,
		},
		{"1.26", []string{"autoscaling/v2beta2", "flowcontrol.apiserver.k8s.io/v1beta1"}, nil},
		{"1.27", []string{"storage.k8s.io/v1beta1"}, []string{"CSIStorageCapacity"}},
		{"1.29", []string{"flowcontrol.apiserver.k8s.io/v1beta2"}, nil},
		{"1.32", []string{"flowcontrol.apiserver.k8s.io/v1beta3"}, nil},
	} {
		if slices.Contains(gone.versions, version) && (gone.kinds == nil || slices.Contains(gone.kinds, kind)) {
			return gone.release
		}
	}
	return ""
}
