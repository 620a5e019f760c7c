package compose

import (
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

var (
	ports = lazy.Regexp(
		`^(?:(?:\[?[0-9a-fA-F:.]*\]?:)?(?:(\d+)(?:-(\d+))?)?:)?(\d+)(?:-(\d+))?(?:/(?i:tcp|udp|sctp))?$`)
	duration = lazy.Regexp(`\$|^(0|(\d+(\.\d*)?(ns|us|µs|ms|s|m|h|d|w))+)$`)
	size     = lazy.Regexp(`\$|^(-1|\d+(\.\d+)? ?([kKmMgGtTpP][iI]?)?[bB]?)$`)
	restart  = lazy.Regexp(`\$|^(|no|always|unless-stopped|on-failure(:\d+)?)$`)
)

func checkService(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n, "network_mode networks")
	shape.AtMostOne(f, n.Get("build"), "dockerfile dockerfile_inline")
	shape.Matching(restart, "a restart policy", `use "no", always, on-failure or unless-stopped`)(f, n.Get("restart"))
	checkDuration(f, n.Get("stop_grace_period"))
	resources := n.Get("deploy", "resources")
	for _, amount := range []*yml.Node{
		n.Get("mem_limit"), n.Get("shm_size"), resources.Get("limits", "memory"),
		resources.Get("reservations", "memory"),
	} {
		// Compose takes 512M and 512MiB, but not the 512Mi of Kubernetes.
		if text := amount.Text(); text != "" &&
			(!size().MatchString(text) || strings.HasSuffix(text, "i") && !strings.Contains(text, "$")) {
			shape.Invalid(f, amount, "a size", "write it like 512M or 2G")
		}
	}
	if replicas, _ := n.Number("deploy", "replicas"); replicas > 1 && n.Has("container_name") {
		f.Error(n.At("container_name"), "conflict", "several replicas cannot share one container_name",
			"remove container_name")
	}
	for _, port := range n.List("ports") {
		if port.IsScalar() && !strings.Contains(port.Value, "$") && !isPort(port.Value) {
			shape.Invalid(f, port, "a port mapping", `write it like "8080:80", with ports up to 65535`)
		}
	}
}

func isPort(text string) bool {
	found := ports().FindStringSubmatch(text)
	for i := 1; i < len(found); i++ {
		if _, err := strconv.ParseUint(found[i], 10, 16); err != nil && found[i] != "" {
			return false
		}
	}
	return found != nil
}

func checkDuration(f *lint.File, n *yml.Node) {
	shape.Matching(duration, "a duration", "write it like 30s or 1m30s")(f, n)
}

func checkHealth(f *lint.File, n *yml.Node) {
	for _, field := range []string{"interval", "timeout", "start_period", "start_interval"} {
		checkDuration(f, n.Get(field))
	}
	if test := n.List("test"); len(test) > 0 && !slices.Contains([]string{"CMD", "CMD-SHELL", "NONE"}, test[0].Value) {
		shape.Invalid(f, test[0], "a way to run a test", "start the list with CMD, CMD-SHELL or NONE")
	} else if len(test) == 2 && test[0].Value == "CMD" && strings.Contains(test[1].Value, " ") {
		f.WarnBroken(test[1].Line, "invalid-value", "CMD takes all of this for the name of a program", "use CMD-SHELL")
	}
}
