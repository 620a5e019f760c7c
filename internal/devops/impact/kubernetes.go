package impact

import (
	"cmp"
	"strings"

	"temper/internal/lazy"
)

const kubernetes = "kubernetes"

var (
	helmHeading = lazy.Regexp(`^(\S*), (\S+), (\w+) \(.*\) (has been added|has been removed|has changed):`)
	kubectlLine = lazy.Regexp(
		`^([a-z]+)(?:\.[a-z0-9.-]+)?(?:/| ")([^\s"]+)"? ` +
			`(created|configured|unchanged|deleted|pruned|replaced|serverside-applied)\b`)
)

func objectName(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

// readReport reads what helm diff prints, or a dry run of kubectl.
func (i *Impact) readReport(lines []string) bool {
	actions := map[string]Action{
		"has been added": Create, "created": Create, "has been removed": Delete, "deleted": Delete, "pruned": Delete,
		"replaced": Replace,
	}
	from := -1
	end := func(at int) {
		if from >= 0 {
			i.Changes[len(i.Changes)-1].detail, from = strings.Join(lines[from:at], "\n"), -1
		}
	}
	for n, line := range lines {
		if found := helmHeading().FindStringSubmatch(line); found != nil {
			end(n)
			i.Format, from = kubernetes, n+1
			i.Changes = append(i.Changes, Change{
				Resource: objectName(found[3], found[1], found[2]), Action: cmp.Or(actions[found[4]], Update),
				kind: found[3],
			})
		} else if found := kubectlLine().FindStringSubmatch(line); found != nil {
			end(n)
			i.Format = kubernetes
			if found[3] != "unchanged" {
				i.Changes = append(i.Changes, Change{
					Resource: objectName(found[1], "", found[2]), Action: cmp.Or(actions[found[3]], Update),
					kind: found[1],
				})
			}
		}
	}
	end(len(lines))
	return i.Format == kubernetes
}
