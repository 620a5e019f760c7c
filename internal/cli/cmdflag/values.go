package cmdflag

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"temper/internal/config"
	"temper/internal/lazy"
	"temper/internal/task"
)

// DollarsInto returns the parser of a flag that is an amount of money.
func DollarsInto(budget *float64) func(string) error {
	return func(text string) (err error) {
		*budget, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		if err != nil || !config.IsAmount(*budget) {
			return errors.New("it must be an amount of dollars above 0")
		}
		return nil
	}
}

// CountInto returns the parser of a flag that is a number from 1.
func CountInto(count *int) func(string) error {
	return func(text string) (err error) {
		*count, err = strconv.Atoi(text)
		if err != nil || *count < 1 {
			return errors.New("it must be a whole number, at least 1")
		}
		return nil
	}
}

// ParseMilliseconds reads a time, of which a bare number is milliseconds.
func ParseMilliseconds(text string) (time.Duration, error) {
	if _, notNumber := strconv.Atoi(text); notNumber == nil {
		text += "ms"
	}
	return time.ParseDuration(text)
}

// joinValue gives a flag whose value is optional the argument after it, if that is one of its values.
func joinValue(args []string, flag string, isValue func(string) bool) []string {
	at := slices.Index(args, flag)
	if at < 0 || at == len(args)-1 || !isValue(args[at+1]) || slices.Contains(args[:at], "--") {
		return args
	}
	return slices.Replace(slices.Clone(args), at, at+2, flag+"="+args[at+1])
}

// TaskArgument returns the task that a command is about.
func TaskArgument(args []string) string {
	if len(args) == 0 {
		return "last"
	}
	return args[0]
}

// JoinSandboxKind reads "--sandbox docker" as people mean it.
// As the flag's value is optional, docker would pass for part of a goal.
func JoinSandboxKind(args []string) []string {
	return joinValue(args, "--sandbox", func(kind string) bool {
		return slices.Contains([]string{task.SandboxNative, task.SandboxDocker, task.SandboxOff}, kind)
	})
}

// likeAddress also matches one that lacks its scheme, which is then refused rather than sent to the
// agent as part of the goal.
var likeAddress = lazy.Regexp(`^(?:https?://\S+|[\w-]+(?:\.[\w-]+)+(?::\d+)?/\S*|localhost[:/]\S*)$`)

// JoinNotifyAddress lets an address follow --notify after a space. Anything else there is not the flag's.
func JoinNotifyAddress(args []string) []string {
	return joinValue(args, "--notify", func(text string) bool { return likeAddress().MatchString(text) })
}
