package impact

import (
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

const (
	// is stands between a key and its value, in HCL, YAML and JSON.
	is = `["']?\s*[=:]\s*["']?`
	// protection matches the keys that keep data from being lost or seen.
	protection = `(?:deletion_?protection(?:_?enabled)?|encrypted|prevent_destroy|` +
		`(?:block|ignore|restrict)_?public\w*|load-balancer-internal|\binternal)`
)

var (
	// hazard matches a setting that grants access or privileges, makes something public, or leaves it unprotected.
	hazard = lazy.Regexp(`(?i)backend\s+"\w+"|public-read|docker\.sock|pull_request_target|write-all|` +
		`\ball(?:Authenticated)?Users\b|cluster-admin|AdministratorAccess|AWS::(?:IAM::\w+|EC2::SecurityGroup\w*)|` +
		`\w*(?:public\w*|privileged|hostPID|hostNetwork|force_destroy|skip_final_snapshot|ipv4_enabled)` + is +
		`true\b|\w*(?:deletion_?protection\w*|encrypted|prevent_destroy|(?:block|ignore|restrict)_?public\w*)` + is +
		`false\b|(?:\breplicas|replicaCount|backup_?retention_?period)` + is + `0(?:[^\w.]|$)|` +
		`type` + is + `(?:LoadBalancer|NodePort)\b|externalIPs|internet-facing|^count: 0$|0\.0\.0\.0/0|::/0`)
	protecting = lazy.Regexp(`(?i)` + protection + is + `true\b|loadBalancerSourceRanges`)
	// inward matches what keeps a load balancer within its own network.
	inward = lazy.Regexp(`(?im)^[+ ].*load-balancer-(?:internal` + is + `true|(?:scheme|type)` + is + `internal)`)
	// repetition matches what says how many of a Terraform block there are.
	repetition = lazy.Regexp(`^(count|for_each|create) = (.*)`)
	nothing    = lazy.Regexp(`^(0|false|\{ ?\}|(toset\()?\[ ?\]\)?)$`)
	// identity matches the arguments that a store of data cannot change and stay the same one.
	identity  = lazy.Regexp(`^(bucket|name|db_name|engine|location|availability_zone|kms_key_id|storage_encrypted) =`)
	variable  = lazy.Regexp(`^.\s*variable\s+"([\w-]+)"`)
	patchPath = lazy.Regexp(`\bpath: ["']?/(?:spec|metadata)/(?:\S*/)?(\w+)`)
	planArrow = lazy.Regexp(`= .* -> `)
)

// mayBeHazard spares most lines the slow pattern: all that it matches has one of these words.
func mayBeHazard(line string) bool {
	words := [...]string{
		"true", "false", "replica", "retention", "backend", "public", "docker.sock", "pull_request_target", "write-all",
		"users", "admin", "aws::", "loadbalancer", "nodeport", "externalips", "internet", "/0", "count",
	}
	line = strings.ToLower(line)
	return slices.ContainsFunc(words[:], func(word string) bool { return strings.Contains(line, word) })
}

// An edit is a line that a change adds or takes away, with single spaces and no comment.
type edit struct {
	text string
	// within is the line of the block or mapping that it is in.
	within string
	// own is true for an argument of the block itself, as source code indents it.
	own bool
}

// edits returns the lines that a change adds and those that it takes away, less those that only move.
func (c *Change) edits() (added, removed []edit) {
	name, field, balance := "", "", map[string]int{}
	var open nesting
	for line := range strings.Lines(c.detail) {
		if found := variable().FindStringSubmatch(line); found != nil {
			name = found[1]
		}
		// A plan indents its signs. In a diff, a dash after a space starts an item of a list.
		if c.planned {
			line = planArrow().ReplaceAllString(strings.TrimLeft(line, " "), "= ")
		}
		if found := patchPath().FindStringSubmatch(line); found != nil {
			field = found[1]
		}
		if line == "" {
			continue
		}
		within := open.enter(line[1:])
		if !strings.ContainsAny(line[:1], "+-~") {
			continue
		}
		text, _, _ := strings.Cut(" "+strings.Join(strings.Fields(line[1:]), " "), " #")
		// A JSON patch names its field on another line than the value.
		if field != "" {
			text = strings.Replace(text, " value: ", " "+field+": ", 1)
		}
		own := strings.HasPrefix(line[1:], "  ") && !strings.HasPrefix(line[1:], "   ")
		e := edit{strings.TrimSpace(text), within, own}
		if value, isDefault := strings.CutPrefix(e.text, "default ="); isDefault {
			e.text = name + " =" + value
		}
		if line[0] == '-' {
			removed = append(removed, e)
			balance[e.within+e.text]--
		} else {
			added = append(added, e)
			balance[e.within+e.text]++
		}
	}
	return slices.DeleteFunc(added, func(e edit) bool { return balance[e.within+e.text] <= 0 }),
		slices.DeleteFunc(removed, func(e edit) bool { return balance[e.within+e.text] >= 0 })
}

// nesting holds the keys of YAML's mappings that are open, with their indentation.
type nesting []string

// enter returns the key that a line is under.
func (n *nesting) enter(line string) (within string) {
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	if strings.TrimSpace(line) == "" {
		return ""
	}
	*n = slices.DeleteFunc(*n, func(key string) bool { return depth(key) >= depth(line) })
	if len(*n) > 0 {
		within = strings.TrimSpace((*n)[len(*n)-1])
	}
	if strings.HasSuffix(strings.TrimSpace(line), ":") {
		*n = append(*n, line)
	}
	return within
}

// weighEdits raises a change's risk for each of its lines that exposes or endangers something.
func (c *Change) weighEdits(raise func(Risk, string)) {
	added, removed := c.edits()
	keyOf := func(e edit) string { return e.text[:max(strings.IndexAny(e.text, "=:"), 0)] }
	was, kept := map[string]string{}, map[string]bool{}
	for _, e := range removed {
		was[keyOf(e)] = strings.TrimPrefix(e.text, keyOf(e)+"= ")
	}
	staysInside := inward().MatchString(c.detail)
	for _, e := range added {
		if mayBeHazard(e.text) {
			found := hazard().FindString(e.text)
			if found != "" && !c.isHarmless(found, e.text, staysInside) {
				raise(High, c.Resource+" gets "+task.Headline(strings.TrimSpace(found), 80))
				kept[keyOf(e)] = true
			}
			kept[keyOf(e)] = kept[keyOf(e)] || protecting().MatchString(e.text)
		}
		if e.own && c.Action == Update && !c.planned {
			c.weighArgument(e.text, was[keyOf(e)], raise)
		}
	}
	for _, e := range removed {
		if mayBeHazard(e.text) && !kept[keyOf(e)] && protecting().MatchString(e.text) {
			raise(High, c.Resource+" loses "+task.Headline(protecting().FindString(e.text), 80))
		}
	}
}

// isHarmless reports whether what looks like a hazard in a line is none where it stands.
func (c *Change) isHarmless(found, line string, staysInside bool) bool {
	if strings.HasSuffix(found, "/0") {
		// That is also how a way out is written.
		return strings.Contains(c.kind, "route") || strings.Contains(strings.ToLower(line), "destination") ||
			strings.Contains(line, "egress")
	}
	return protecting().MatchString(found) || staysInside && strings.HasSuffix(found, "LoadBalancer")
}

// weighArgument rates a new argument of a Terraform block that exists. was is its earlier value, if it had one.
func (c *Change) weighArgument(line, was string, raise func(Risk, string)) {
	holdsData := stateful().MatchString(c.kind)
	if found := identity().FindStringSubmatch(line); found != nil && holdsData && was != "" {
		raise(High, c.Resource+" gets another "+found[1]+", which may replace it and its data")
	}
	found := repetition().FindStringSubmatch(line)
	if found == nil {
		return
	}
	now, nowFault := strconv.Atoi(found[2])
	before, beforeFault := strconv.Atoi(was)
	if was == "" {
		before, beforeFault = 1, nil
	}
	counted := nowFault == nil && beforeFault == nil
	switch gone := nothing().MatchString(found[2]) || counted && now < before; {
	case gone && holdsData:
		raise(Critical, c.Resource+" gets "+line+", which deletes it and its data")
	case gone:
		raise(High, c.Resource+" gets "+line+", which deletes it")
	case holdsData && !counted:
		raise(High, c.Resource+" gets another "+found[1]+", which may delete it and its data")
	}
}
