package prometheus

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

var (
	filePattern = lazy.Regexp(`^[^*]*(\*[^/]*)?$`)
	legacyLabel = lazy.Regexp(`^(?:(?:[a-zA-Z_]|\$(?:\{\w+\}|\w+))+\w*)+$`)
)

func checkConfig(f *lint.File, n *yml.Node) {
	global := n.Get("global")
	interval := duration(global, "scrape_interval", model.Duration(time.Minute))
	checkScraping(f, global, interval)
	for _, pattern := range slices.Concat(n.List("rule_files"), n.List("scrape_config_files")) {
		shape.Matching(filePattern, "a valid path", "use * in the file's name alone")(f, pattern)
	}
	noEmpty(f, n, "remote_write", "remote_read")
	noEmpty(f, n.Get("alerting"))
	shape.Unique(f, n.List("scrape_configs"), "a job", "job_name")
	shape.Unique(f, n.List("remote_write"), "a remote_write", "name")
	shape.Unique(f, n.List("remote_read"), "a remote_read", "name")
	oneOf(f, n.Get("runtime"), "log_level", "debug", "info", "warn", "error")
	scheme := global.Text("metric_name_validation_scheme")
	if scheme == "legacy" {
		oneOf(f, n.Get("otlp"), "translation_strategy", "UnderscoreEscapingWithSuffixes",
			"UnderscoreEscapingWithoutSuffixes")
		checkLegacy(f, global)
		for _, pair := range global.Entries("external_labels") {
			checkLegacyLabel(f, pair.Line, pair.Key)
		}
	}
	for _, job := range n.List("scrape_configs") {
		if !job.Is(yml.Map) {
			continue
		}
		shape.Require(f, job, "a scrape config", "job_name")
		checkScraping(f, job, duration(job, "scrape_interval", interval))
		checkTargets(f, job)
		if cmp.Or(job.Text("metric_name_validation_scheme"), scheme) == "legacy" {
			checkLegacy(f, job)
		}
	}
}

// checkScraping checks what both the global section and a job may set.
func checkScraping(f *lint.File, n *yml.Node, interval model.Duration) {
	if timeout := duration(n, "scrape_timeout", 0); timeout > interval {
		f.Error(n.At("scrape_timeout"), "invalid-value",
			fmt.Sprintf("scrape_timeout %s is longer than the scrape_interval of %s", timeout, interval),
			"shorten the timeout")
	}
	if n.Get("scrape_protocols").Is(yml.List) {
		shape.Require(f, n, "scraping", "scrape_protocols")
	}
	shape.Unique(f, n.List("scrape_protocols"), "a protocol")
	oneOf(f, n, "metric_name_escaping_scheme", "allow-utf-8", "underscores", "dots", "values")
}

func checkLegacy(f *lint.File, job *yml.Node) {
	oneOf(f, job, "metric_name_escaping_scheme", "underscores", "dots", "values")
	for _, relabel := range slices.Concat(job.List("relabel_configs"), job.List("metric_relabel_configs")) {
		field := "target_label"
		if strings.EqualFold(relabel.Text("action"), "labelmap") {
			field = "replacement"
		}
		if relabel.Has(field) {
			checkLegacyLabel(f, relabel.At(field), relabel.Text(field))
		}
	}
}

func checkLegacyLabel(f *lint.File, line int, name string) {
	if !legacyLabel().MatchString(name) {
		f.Error(line, "invalid-value", fmt.Sprintf("%q is not a label name under the legacy scheme", name),
			"use letters, digits and underscores")
	}
}

func checkLabels(f *lint.File, n *yml.Node) {
	for _, pair := range n.Pairs {
		if !model.UTF8Validation.IsValidLabelName(pair.Key) {
			f.Error(pair.Line, "invalid-value", fmt.Sprintf("%q is not a label name", pair.Key),
				"use UTF-8 text that is not empty")
		}
		if !model.LabelValue(pair.Value.Value).IsValid() {
			shape.Invalid(f, pair.Value, "a label value", "use UTF-8 text")
		}
	}
}

// checkTargets checks what jobs and Alertmanagers share.
func checkTargets(f *lint.File, n *yml.Node) {
	checkClient(f, n)
	noEmpty(f, n)
	if len(n.List("relabel_configs")) > 0 {
		return
	}
	for _, static := range n.List("static_configs") {
		for _, target := range static.List("targets") {
			if strings.Contains(target.Value, "/") {
				shape.Invalid(f, target, "a host and port", "put the rest in scheme and metrics_path")
			}
		}
	}
}

func checkRelabel(f *lint.File, n *yml.Node) {
	actions := []string{
		"replace", "keep", "drop", "keepequal", "dropequal", "hashmod", "labelmap", "labeldrop", "labelkeep",
		"lowercase", "uppercase",
	}
	action := strings.ToLower(cmp.Or(n.Text("action"), "replace"))
	if !slices.Contains(actions, action) || n.Get("action") != nil && !n.Has("action") {
		shape.Invalid(f, n.Get("action"), "a relabel action",
			f.Suggest(action, slices.Values(actions), "use "+shape.Either(actions)))
	}
	if slices.Contains([]string{"replace", "hashmod", "lowercase", "uppercase", "keepequal", "dropequal"}, action) {
		shape.Require(f, n, "the action "+action, "target_label")
	}
	if modulus, _ := n.Number("modulus"); action == "hashmod" && modulus == 0 {
		shape.Missing(f, n, "the action hashmod", "a modulus above 0")
	}
	for _, label := range n.List("source_labels") {
		if label.IsScalar() && !model.UTF8Validation.IsValidLabelName(label.Value) {
			shape.Invalid(f, label, "a label name", "use UTF-8 text that is not empty")
		}
	}
	if target := n.Get("target_label"); n.Has("target_label") && !model.UTF8Validation.IsValidLabelName(target.Value) {
		shape.Invalid(f, target, "a label name", "use UTF-8 text")
	}
	if replacement := n.Get("replacement"); action == "labelmap" &&
		replacement != nil && !model.UTF8Validation.IsValidLabelName(replacement.Value) {
		shape.Invalid(f, replacement, "a label name", "use UTF-8 text that is not empty")
	}
	forbidden := ""
	switch action {
	case "lowercase", "uppercase":
		forbidden = "replacement"
	case "keepequal", "dropequal":
		forbidden = "regex modulus separator replacement"
	case "labeldrop", "labelkeep":
		forbidden = "source_labels target_label modulus separator replacement"
	}
	defaults := map[string]string{"modulus": "0", "separator": ";", "replacement": "$1"}
	for field := range strings.FieldsSeq(forbidden) {
		if value := n.Get(field); value.Is(yml.List) || value.IsScalar() && value.Value != defaults[field] {
			f.Error(value.Line, "conflict", fmt.Sprintf("the action %s takes no %s", action, field), "remove "+field)
		}
	}
}

func checkRemote(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "a remote endpoint", "url")
	checkClient(f, n)
	noEmpty(f, n)
	checkHeaders(f, n.Get("headers"))
	oneOf(f, n, "protobuf_message", "prometheus.WriteRequest", "io.prometheus.write.v2.Request")
}

func checkQueue(f *lint.File, n *yml.Node) {
	for _, field := range []string{"max_shards", "max_samples_per_send", "capacity"} {
		shape.Between(f, n, field, 1, math.MaxInt32)
	}
	most, _ := n.Number("max_shards")
	shape.Between(f, n, "min_shards", 1, cmp.Or(most, 50))
	if duration(n, "max_backoff", model.Duration(5*time.Second)) < duration(n, "min_backoff",
		model.Duration(30*time.Millisecond)) {
		f.Error(n.At("max_backoff"), "invalid-value", "max_backoff is less than min_backoff", "raise max_backoff")
	}
}

func checkOTLP(f *lint.File, n *yml.Node) {
	oneOf(f, n, "translation_strategy", "UnderscoreEscapingWithSuffixes", "UnderscoreEscapingWithoutSuffixes",
		"NoUTF8EscapingWithSuffixes", "NoTranslation")
	used, unused := "promote_resource_attributes", "ignore_resource_attributes"
	if n.True("promote_all_resource_attributes") {
		used, unused = unused, used
	}
	if len(n.List(unused)) > 0 {
		f.Error(n.At(unused), "conflict", unused+" does not go with this promote_all_resource_attributes", "use "+used)
	}
	seen := map[string]bool{"": true}
	for _, attribute := range n.List(used) {
		if name := strings.TrimSpace(attribute.Value); seen[name] {
			f.Error(attribute.Line, "duplicate", fmt.Sprintf("the attribute %q is empty or repeated", name),
				"remove it")
		} else {
			seen[name] = true
		}
	}
}

func checkTracing(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "tracing", "endpoint")
	oneOf(f, n, "compression", "gzip")
	checkHeaders(f, n.Get("headers"))
}

func checkStorage(f *lint.File, n *yml.Node) {
	shape.Between(f, n.Get("retention"), "percentage", 0, 100)
	oneOf(f, n.Get("chunk_encoding"), "floats", "xor", "xor2")
}
