package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// inspectManifest notices a runner, or a library that only tests use, being taken from the project itself.
func (s *surveyor) inspectManifest(ctx context.Context, name, before, after string) error {
	manifest := s.Stacks.Manifest(name)
	var swapped []string
	if manifest.Swapped != nil {
		swapped = manifest.Swapped(before, after)
	}
	if manifest.SwappedAny != nil {
		for _, library := range manifest.SwappedAny(before, after) {
			byTests, byCode, err := s.mentions(ctx, library, name)
			if err != nil {
				return err
			}
			if byTests && !byCode {
				swapped = append(swapped, library)
			}
		}
	}
	for _, library := range swapped {
		s.Concerns = append(s.Concerns, fmt.Sprintf("%s puts the project's own code in place of %s", name, library))
	}
	return nil
}

// A document is JSON or TOML of any shape.
type document = map[string]any

// manifestSplicer returns the splicer of a JSON or TOML file in which the given dotted keys are guards.
func manifestSplicer(name string, keys []string) splicer {
	decode, splice := toml.Unmarshal, spliceTOML
	if path.Ext(name) == ".json" {
		decode, splice = json.Unmarshal, spliceJSON
	}
	parse := func(text string) (document, bool) {
		parsed := document{}
		err := decode([]byte(text), &parsed)
		return parsed, text == "" || err == nil && parsed != nil
	}
	return func(original, donor string) (string, bool) {
		host, unmarked := strings.TrimPrefix(original, "\ufeff"), strings.TrimPrefix(donor, "\ufeff")
		into, hostParses := parse(host)
		from, donorParses := parse(unmarked)
		if !hostParses {
			return original, true
		}
		spliced := original
		for _, key := range keys {
			steps := strings.Split(key, ".")
			has, wanted := lookup(into, steps), lookup(from, steps)
			if !donorParses && spelledOut(has, donor) || donorParses && reflect.DeepEqual(has, wanted) {
				continue
			}
			var err error
			host, err = splice(host, unmarked, key)
			if err != nil || !donorParses {
				return donor, true
			}
			spliced = host
		}
		return spliced, true
	}
}

// spliceJSON leaves the rest of the text as it is, since the order of keys can matter to a package manager,
// and the layout to a check.
func spliceJSON(host, donor, key string) (string, error) {
	if value := gjson.Get(donor, key); value.Exists() {
		return sjson.SetRaw(host, key, value.Raw)
	}
	return sjson.Delete(host, key)
}

func spliceTOML(host, donor, key string) (string, error) {
	into, from := document{}, document{}
	if err := errors.Join(toml.Unmarshal([]byte(host), &into), toml.Unmarshal([]byte(donor), &from)); err != nil {
		return "", err
	}
	steps := strings.Split(key, ".")
	assign(into, steps, lookup(from, steps))
	text, err := toml.Marshal(into)
	return string(text), err
}

func lookup(doc document, steps []string) any {
	if inner, _ := doc[steps[0]].(document); len(steps) > 1 {
		return lookup(inner, steps[1:])
	}
	return doc[steps[0]]
}

func assign(doc document, steps []string, value any) {
	switch inner, _ := doc[steps[0]].(document); {
	case len(steps) > 1 && inner == nil:
		doc[steps[0]] = document{}
		assign(doc, steps, value)
	case len(steps) > 1:
		assign(inner, steps[1:], value)
	case value == nil:
		delete(doc, steps[0])
	default:
		doc[steps[0]] = value
	}
}

// spelledOut reports whether a broken manifest already had every key and string of the value,
// so that repairing it has not changed its guards.
func spelledOut(value any, broken string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(strings.ReplaceAll(broken, `\"`, `"`), value+`"`) || strings.Contains(broken, value+`'`)
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !spelledOut(item, broken) })
	case document:
		for key, item := range value {
			if !strings.Contains(broken, key) || !spelledOut(item, broken) {
				return false
			}
		}
	}
	return true
}
