package misconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/lint"
	"temper/internal/scan"
)

// A resource is something in a cloud, in whichever language it is declared. Its methods report nothing for line 0.
type resource struct {
	file *lint.File
	name string
}

func (r resource) flag(line int, severity scan.Severity, rule, what, hint string) {
	if line > 0 {
		report(r.file, severity, line, rule, r.name+" "+what, hint)
	}
}

func (r resource) publicBucket(line int) {
	r.flag(line, scan.Critical, "public-bucket", "opens a bucket to everyone",
		"keep it private, and serve it through a CDN or signed links")
}

func (r resource) unblocked(line int) {
	r.flag(line, scan.High, "public-access-allowed", "lets a bucket be made public", "set all four to true")
}

func (r resource) publicDatabase(line int) {
	r.flag(line, scan.High, "public-database", "gives a database a public address",
		"do not make it publicly accessible")
}

// ingress reports a rule of Amazon's that lets everyone in. What is not known of it is empty.
func (r resource) ingress(line int, protocol, from, to string) {
	protocol = strings.ToLower(protocol)
	switch {
	case slices.Contains([]string{"icmp", "icmpv6", "1", "58"}, protocol):
	case slices.Contains([]string{"-1", "all"}, protocol):
		r.open(line, []string{"*"})
	case from == "":
		r.flag(line, scan.Medium, "open-security-group", "opens ports that are named elsewhere to the whole internet",
			"see that they are only 80 and 443")
	default:
		r.open(line, []string{from + "-" + to})
	}
}

// open reports ports, such as "22", "8000-9000" or "*", that everyone may reach. The web's own are meant for that.
func (r resource) open(line int, ports []string) {
	for _, span := range ports {
		first, last, _ := strings.Cut(strings.Replace(span, "*", "0-65535", 1), "-")
		from, unknown := strconv.Atoi(first)
		to, _ := strconv.Atoi(cmp.Or(last, first))
		if unknown != nil || from == to && (from == 80 || from == 443) {
			continue
		}
		severity, what := scan.High, fmt.Sprintf("ports %d to %d", from, to)
		if slices.ContainsFunc([]int{22, 23, 445, 1433, 2375, 2379, 3306, 3389, 5432, 6379, 9200, 27017},
			func(port int) bool { return from <= port && port <= to }) {
			severity = scan.Critical
		}
		if from == to {
			what = fmt.Sprint("port ", from)
		}
		r.flag(line, severity, "open-security-group", "opens "+what+" to the whole internet",
			"allow only the addresses that need it")
	}
}
