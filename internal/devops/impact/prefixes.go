package impact

import (
	"slices"
	"strings"

	"temper/internal/condense"
	"temper/internal/lazy"
)

// prefix matches what a runner puts before each line of a program's: Terragrunt's time, stream, unit and program,
// Jenkins' time and branch, and Compose's service.
var prefix = lazy.Regexp(`^(?:\d\d:\d\d:\d\d(?:\.\d+)?(?: {1,2}|$)|\[[^\]"{]+\](?: |$)|\w[\w.-]* +\|(?: |$))*` +
	`(?:STD(?:OUT|ERR) +(?:\[([^\]]+)\] )?(?:[\w.-]+:(?: |$))?)?`)

// withoutPrefixes returns a log's lines as the program printed them. Those of each Terragrunt unit come together.
func withoutPrefixes(text string) []string {
	places, units := map[string]int{}, [][]string{}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		line, unit := condense.Plain(line), ""
		if line != "" && !strings.ContainsAny(line[:1], " +-") {
			found := prefix().FindStringSubmatch(line)
			line, unit = line[len(found[0]):], found[1]
		}
		if _, met := places[unit]; !met {
			places[unit], units = len(units), append(units, nil)
		}
		units[places[unit]] = append(units[places[unit]], line)
	}
	return slices.Concat(units...)
}
