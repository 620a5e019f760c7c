package kubernetes

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

var (
	subdomain  = lazy.Regexp(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
	labelKey   = lazy.Regexp(`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$`)
	labelValue = lazy.Regexp(`^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$`)
	dataKey    = lazy.Regexp(`^[-\w.]+$`)
)

const longestLabel = 63

func checkName(f *lint.File, object *yml.Node, kind string) {
	name := object.Get("metadata", "name")
	freelyNamed := []string{
		"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "CertificateSigningRequest", "ClusterTrustBundle",
		"IPAddress", "CSIDriver", "Event", "PodDisruptionBudget",
	}
	switch {
	case !object.Has("metadata", "name"):
		if !object.Has("metadata", "generateName") && !strings.HasSuffix(kind, "Review") {
			shape.Missing(f, object, kind, "metadata.name")
		}
	case slices.Contains(freelyNamed, kind):
	case slices.Contains([]string{"Service", "Namespace", "StatefulSet"}, kind):
		checkDNS(f, name, longestLabel, false)
	case kind == "CronJob":
		checkDNS(f, name, 52, true)
	default:
		checkDNS(f, name, 253, true)
	}
}

func checkDNS(f *lint.File, n *yml.Node, longest int, dots bool) {
	if !n.Is(yml.String) || n.Value == "" || isPlaceholder(n) {
		return
	}
	if len(n.Value) > longest || !subdomain().MatchString(n.Value) || !dots && strings.Contains(n.Value, ".") {
		shape.Invalid(f, n, "a valid name",
			fmt.Sprintf("use up to %d lower-case letters, digits and dashes, with no dash at either end", longest))
	}
}

func checkMetadata(f *lint.File, n *yml.Node) {
	checkDNS(f, n.Get("namespace"), longestLabel, false)
	checkLabels(f, n.Get("labels"))
	for _, pair := range n.Entries("annotations") {
		checkKey(f, pair.Line, strings.ToLower(pair.Key))
	}
}

func checkLabels(f *lint.File, labels *yml.Node) {
	for _, pair := range labels.Entries() {
		checkKey(f, pair.Line, pair.Key)
		if value := pair.Value; value.Is(yml.String) &&
			!isPlaceholder(value) && (len(value.Value) > longestLabel || !labelValue().MatchString(value.Value)) {
			shape.Invalid(f, value, "a valid label value",
				"use up to 63 letters, digits, dashes, underscores and dots, with a letter or digit at each end")
		}
	}
}

func checkKey(f *lint.File, line int, key string) {
	if name := key[strings.Index(key, "/")+1:]; (len(name) > longestLabel || !labelKey().MatchString(key)) &&
		!strings.ContainsAny(key, "${") && !hasPlaceholder(key) {
		f.Error(line, "invalid-value", fmt.Sprintf("%q is not a valid key", key),
			"use up to 63 letters, digits, dashes, underscores and dots, after an optional domain and slash")
	}
}

func checkData(f *lint.File, n *yml.Node) {
	for _, field := range []string{"data", "stringData", "binaryData"} {
		for _, pair := range n.Entries(field) {
			if !dataKey().MatchString(pair.Key) && !strings.ContainsAny(pair.Key, "${") && !hasPlaceholder(pair.Key) {
				f.Error(pair.Line, "invalid-value", fmt.Sprintf("%q is not a valid key", pair.Key),
					"use letters, digits, dashes, underscores and dots")
			}
		}
	}
}
