package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// configure chooses the task's model and effort among the agent's options, and says so where it has none for them.
func (s *session) configure(
	ctx context.Context, conn *sdk.ClientSideConnection, id sdk.SessionId, options []sdk.SessionConfigOption,
) error {
	for _, wish := range []struct {
		name, value string
		category    sdk.SessionConfigOptionCategory
	}{
		{"model", s.Model, sdk.SessionConfigOptionCategoryModel},
		{"effort", string(s.agent.Spec.Effort), sdk.SessionConfigOptionCategoryThoughtLevel},
	} {
		if wish.value == "" {
			continue
		}
		option, value := offered(options, wish.category, wish.value)
		switch {
		case option == nil:
			s.agent.Notice(fmt.Sprintf("the agent offers no %s %s, so its own settings decide", wish.name, wish.value))
		case value != option.CurrentValue:
			changed, err := conn.SetSessionConfigOption(ctx, sdk.SetSessionConfigOptionRequest{
				ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: id, ConfigId: option.Id, Value: value},
			})
			if err != nil {
				return err
			}
			options = changed.ConfigOptions // Which efforts there are depends on the model.
		}
	}
	return nil
}

// offered returns the option of a category that has the wanted choice, by its value or its name, and that value.
func offered(
	options []sdk.SessionConfigOption, category sdk.SessionConfigOptionCategory, wanted string,
) (*sdk.SessionConfigOptionSelect, sdk.SessionConfigValueId) {
	for _, one := range options {
		option := one.Select
		if option == nil || option.Category == nil || *option.Category != category {
			continue
		}
		var choices []sdk.SessionConfigSelectOption
		if list := option.Options.Ungrouped; list != nil {
			choices = *list
		} else if groups := option.Options.Grouped; groups != nil {
			for _, group := range *groups {
				choices = append(choices, group.Options...)
			}
		}
		if at := slices.IndexFunc(choices, func(choice sdk.SessionConfigSelectOption) bool {
			return string(choice.Value) == wanted || strings.EqualFold(choice.Name, wanted)
		}); at >= 0 {
			return option, choices[at].Value
		}
	}
	return nil, ""
}
