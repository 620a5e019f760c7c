package anthropic

import (
	"cmp"
	"strconv"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"temper/internal/lazy"
	"temper/internal/llm"
	"temper/internal/task"
)

// abilities are what a model can do. The clouds cannot be asked for them, so they are told from its version.
type abilities struct {
	maxTokens int64
	efforts   []task.Effort
	// adaptive is true where the model decides how long to think. Earlier ones are given a number of tokens.
	adaptive bool
}

// version matches the generation and the release in an id, whatever a cloud puts around it.
var version = lazy.Regexp(`claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)\b)?`)

func abilitiesOf(model string) abilities {
	var tenths int
	if found := version().FindStringSubmatch(model); found != nil {
		tenths, _ = strconv.Atoi(found[1] + cmp.Or(found[2], "0"))
	}
	low, medium, high := task.EffortLow, task.EffortMedium, task.EffortHigh
	switch {
	case tenths >= 47:
		return abilities{128_000, task.Efforts(), true}
	case tenths == 46:
		return abilities{128_000, []task.Effort{low, medium, high, task.EffortMax}, true}
	case tenths == 45:
		return abilities{64_000, []task.Effort{low, medium, high}, false}
	case tenths >= 37:
		return abilities{32_000, []task.Effort{low, medium, high}, false}
	case tenths > 0:
		return abilities{maxTokens: 8192}
	}
	// This is a deployment or a profile with a name of the user's own. It thinks only where an effort is set.
	return abilities{maxTokens: 32_000, efforts: task.Efforts(), adaptive: true}
}

// think has the model think as hard as the request asks.
func (a abilities) think(params *sdk.MessageNewParams, request llm.Request) {
	wanted := request.Effort != "" || request.Reason && version().MatchString(request.Model)
	switch {
	case !wanted || a.efforts == nil:
	case a.adaptive:
		params.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{}
		params.OutputConfig.Effort = sdk.OutputConfigEffort(request.Effort)
	default:
		const least = 1024
		if budget := min(int64(llm.ThinkingBudget(request.Effort)), params.MaxTokens*3/4); budget >= least {
			params.Thinking = sdk.ThinkingConfigParamOfEnabled(budget)
		}
	}
}
