// Package prometheus lints Prometheus's configuration and its rule files, as Prometheus 3 loads them.
package prometheus

import (
	_ "embed"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/units"
	"github.com/prometheus/common/model"

	"temper/internal/lazy"
	"temper/internal/lint"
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
	rules := discoveryRules()
	maps.Copy(rules, map[string]shape.Rule{
		"Duration": parses("a duration", "write it like 30s, 5m or 1h30m", func(text string) error {
			_, err := model.ParseDuration(text)
			return err
		}),
		"URL": parses("a URL", "write it like https://host:9090/path", func(text string) error {
			_, err := url.Parse(text)
			return err
		}),
		"Size": parses("a size", "write it like 512KB or 10MB", checkSize),
		"Regexp": parses("a regular expression", "use RE2 syntax, which has no look-around", func(text string) error {
			_, err := regexp.Compile(text)
			return err
		}),
		"Labels": checkLabels, "relabel.Config": checkRelabel, "Rules": checkGroups, "Rule": checkRule,
		"config.Config": checkConfig, "config.AlertmanagerConfig": checkTargets, "config.QueueConfig": checkQueue,
		"config.RemoteWriteConfig": checkRemote, "config.RemoteReadConfig": checkRemote, "config.OTLPConfig": checkOTLP,
		"config.TracingConfig": checkTracing, "config.TSDBConfig": checkStorage,
		"client.BasicAuth": checkBasicAuth, "client.Authorization": checkAuthorization, "client.OAuth2": checkOAuth,
		"client.TLSConfig": checkTLS,
	})
	// A value that starts with $ is filled in before Prometheus sees it.
	opaque := func(n *yml.Node) bool { return n.Kind == yml.String && strings.HasPrefix(n.Value, "$") }
	return shape.New(shape.Dialect{Rules: rules, NullIsAbsent: true, OldBools: true, Opaque: opaque}, derived, own)
})

var ruleLine = lazy.Regexp(`(?m)^[ {-]+(alert|record|expr):`)

// Format returns the format of Prometheus's files.
func Format() lint.Format {
	return lint.Format{
		Name:       "prometheus",
		Extensions: yml.Extensions(),
		Recognises: func(f *lint.File) bool {
			name := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
			// Promtail, vmagent, the tests of rules and others share some of these keys.
			config := yml.HasKey(f.Text, "scrape_configs", "rule_files", "scrape_config_files", "remote_write",
				"remote_read") &&
				!yml.HasKey(f.Text, "clients", "positions", "server", "apiVersion", "tests") ||
				slices.Contains([]string{"prometheus", "prometheus-config", "prometheus_config"}, name) &&
					yml.HasKey(f.Text, "global", "alerting", "storage", "otlp", "tracing", "runtime", "job_name",
						"static_configs", "targets")
			// Loki's rules look the same, but are in another language.
			rules := yml.HasKey(f.Text, "groups") &&
				!yml.HasKey(f.Text, "apiVersion", "namespace") && !strings.Contains(f.Tail(), "loki") &&
				(ruleLine().MatchString(f.Text) || strings.Contains(f.Tail(), "prometheus") ||
					strings.Contains(name, "alert") && strings.Contains(name, "rule"))
			return (config || rules) && !yml.IsTemplate(f.Text)
		},
		Check: check,
	}
}

func check(f *lint.File) {
	documents, _ := yml.Parse(f, lint.Error)
	switch {
	case len(documents) == 0:
	case documents[0].Get("groups") != nil:
		schema().Check(f, documents[0], "Rules", "a rule file")
	default:
		schema().Check(f, documents[0], "config.Config", "the configuration")
	}
}

func parses(what, hint string, parse func(string) error) shape.Rule {
	return func(f *lint.File, n *yml.Node) {
		if parse(n.Value) != nil {
			shape.Invalid(f, n, what, hint)
		}
	}
}

func checkSize(text string) error {
	size, err := units.ParseBase2Bytes(text)
	if size < 0 {
		return strconv.ErrRange
	}
	return err
}

// duration returns a field's value, or the default where it is absent or unreadable.
func duration(n *yml.Node, field string, fallback model.Duration) model.Duration {
	if parsed, _ := model.ParseDuration(n.Text(field)); parsed != 0 {
		return parsed
	}
	return fallback
}

// oneOf reports a field that is set to none of the values.
func oneOf(f *lint.File, n *yml.Node, field string, values ...string) {
	if value := n.Text(field); value != "" && !strings.HasPrefix(value, "$") && !slices.Contains(values, value) {
		shape.Invalid(f, n.Get(field), "a valid "+field, "use "+shape.Either(values))
	}
}

// noEmpty reports empty items in the lists of a mapping whose names end in _configs, and in the others named.
func noEmpty(f *lint.File, n *yml.Node, others ...string) {
	for _, pair := range n.Entries() {
		for _, item := range pair.Value.Items {
			if item.Is(yml.Null) && (strings.HasSuffix(pair.Key, "_configs") || slices.Contains(others, pair.Key)) {
				f.Error(item.Line, "missing-field", "an item of "+pair.Key+" is empty",
					"fill it in, or remove its dash")
			}
		}
	}
}
