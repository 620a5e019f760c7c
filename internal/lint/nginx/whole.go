package nginx

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
)

// all yields the directives of a block, however deep.
func all(block []directive) iter.Seq[directive] {
	var visit func([]directive, func(directive) bool) bool
	visit = func(block []directive, yield func(directive) bool) bool {
		return !slices.ContainsFunc(block, func(d directive) bool { return !yield(d) || !visit(d.block, yield) })
	}
	return func(yield func(directive) bool) { visit(block, yield) }
}

// checkWhole looks for what a main configuration uses and never defines, unless another file may.
func (c checker) checkWhole(top []directive) {
	given, zones := map[string]bool{}, map[string]bool{}
	for d := range all(top) {
		if d.name == "include" && path.Base(strings.Join(d.args, "")) != "mime.types" {
			return
		}
		given[d.name] = true
		if kind, ok := strings.CutSuffix(d.name, "_zone"); ok {
			zones[kind+" "+zoneOf(d)] = true
		}
	}
	for d := range all(top) {
		switch zone := zoneOf(d); {
		case slices.Contains([]string{"limit_req", "limit_conn"}, d.name) && zone != "" && !zones[d.name+" "+zone]:
			c.Error(d.line, "undefined", fmt.Sprintf("there is no zone %q", zone), "define it with "+d.name+"_zone")
		case d.name == "listen" &&
			slices.Contains(d.args, "ssl") && !given["ssl_certificate"] && !given["ssl_reject_handshake"] && !c.open:
			c.Error(d.line, "missing-field", "listening with ssl needs ssl_certificate",
				"add ssl_certificate and ssl_certificate_key")
		}
	}
}

// checkUpstreams reports a bare name that requests are passed to, in a file that has upstreams and none of that name.
func (c checker) checkUpstreams(top []directive) {
	var upstreams []string
	for d := range all(top) {
		if d.name == "upstream" {
			upstreams = append(upstreams, d.args...)
		}
	}
	for d := range all(top) {
		target := strings.Join(d.args, "")
		if _, rest, hasScheme := strings.Cut(target, "://"); hasScheme {
			target = rest
		}
		host, _, _ := strings.Cut(target, "/")
		if strings.HasSuffix(d.name, "_pass") && len(upstreams) > 0 && !slices.Contains(upstreams, host) &&
			host != "localhost" && !strings.ContainsAny(host, ".:$") {
			c.Dangling(d.line, true, fmt.Sprintf("there is no upstream %q", host),
				c.Suggest(host, slices.Values(upstreams), "define it, or give the host's port"))
		}
	}
}

// zoneOf returns the name of the shared memory that a directive defines or uses, or "".
func zoneOf(d directive) string {
	for _, arg := range d.args {
		if zone, ok := strings.CutPrefix(arg, "zone="); ok || d.name == "limit_conn" {
			name, _, _ := strings.Cut(zone, ":")
			return name
		}
	}
	return ""
}

// checkProxyPath reports a proxy_pass with a path in a block that has no prefix for the path to replace.
func (c checker) checkProxyPath(block directive) {
	if !slices.Contains([]string{"if", "limit_except"}, block.name) &&
		(block.name != "location" || strings.IndexAny(block.args[0], "~@") != 0) {
		return
	}
	for _, d := range block.block {
		target := strings.Join(d.args, "")
		if _, rest, _ := strings.Cut(target, "://"); d.name == "proxy_pass" &&
			strings.Contains(rest, "/") && !strings.Contains(rest, "$") && !strings.HasPrefix(rest, "unix:") {
			c.Error(d.line, "invalid-value",
				"proxy_pass cannot have a path in a named or regular-expression location, if or limit_except",
				"end it after the host, and use rewrite for the path")
		}
	}
}
