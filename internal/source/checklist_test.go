package source_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"temper/internal/source"
)

const shop = "# Shop\n\nPrices are in [cents].\n\n## Cart\n\nSee cart.go.\n\n- [x] Add total()\n" +
	"- [ ] Add tax()\n  for each line\n\n  ```\n  - [ ] an example\n  ```\n  - [x] rates\n  - [ ] rounding\n" +
	"- [ ] Add discount()\n\nNever go below zero.\n\n## Later\n\nAsk Sales.\n\n- Coupons\n  - [ ] Add codes\n\n" +
	"## Constraints\n\n- [ ] No floats\n"

func tasksOf(spec source.Spec) (all []string) {
	for _, item := range spec.Items {
		all = append(all, fmt.Sprint(item.Name, item.Needs, item.Requirements))
	}
	return all
}

func TestEachOpenBoxIsATask(t *testing.T) {
	want := []string{
		"Add tax() for each line[] [rounding]", "Add discount()[Add tax() for each line] []",
		"Add codes[Add discount()] []",
	}
	for _, typed := range [][]string{
		{}, {"- [", "* ["}, {"[x]", "[X]"}, {" ", "\u00a0"}, {"] Add", "]Add"}, {"] Add", "]\tAdd"}, {"\n  ", "\n\t"},
		{"\n- ", "\n1. ", "\n  ", "\n   "}, {"\n- [", "\n\n- ["}, {"## Later", "Later\n-----"},
	} {
		spec := parse(t, strings.NewReplacer(typed...).Replace(shop))
		if diff := cmp.Diff(want, tasksOf(spec)); diff != "" || len(spec.Missing)+len(spec.Warnings) > 0 {
			t.Errorf("with %q: %q %q\n%s", typed, spec.Missing, spec.Warnings, diff)
		}
	}
}

func TestATaskIsToldTheTextAroundItsBox(t *testing.T) {
	const before, after = "# Shop\n\nPrices are in [cents].\n\n", "\n\n## Constraints\n\n- [ ] No floats"
	items := parse(t, shop).Items
	for i, want := range [][2]string{
		{
			"Add tax() for each line\n\n```\n- [ ] an example\n```\n- [x] rates\n- [ ] rounding\n\n",
			"## Cart\n\nSee cart.go.\n\n- [ ] Add tax()\n  for each line\n\nNever go below zero.",
		},
		{"Add discount()\n\n", "## Cart\n\nSee cart.go.\n\n- [ ] Add discount()\n\nNever go below zero."},
		{"Add codes\n\n", "## Later\n\nAsk Sales.\n\n- Coupons\n  - [ ] Add codes"},
	} {
		own, around, _ := strings.Cut(items[i].Goal, source.LargerJob)
		if own != want[0] || !strings.HasSuffix(around, "checked.\n\n"+before+want[1]+after) {
			t.Errorf("task %d is told:\n%s", i, items[i].Goal)
		}
	}
}

func TestWhatIsAChecklist(t *testing.T) {
	const whole = "s[] []"
	for text, want := range map[string]string{
		"- [ ] a":                                "a[] []",
		"- [ ] a\n- [ ] a (2)\n- [ ] a":          "a[] []; a (2)[a] []; a (3)[a (2)] []",
		"- [x] a\n  - [ ] b":                     "b[] []",
		"- [x] a":                                "",
		"- [ ] a\n## Requirements\n- [ ] b":      "s[] [b]",
		"- [ ] a\n### Task: b\nc":                "b[] []",
		"## Completion Criteria\n### A\n- [ ] a": whole,
		"```\n- [ ] a\n```\n\n    - [ ] b":       whole,
		"<!--\n- [ ] a\n-->":                     whole,
		"- [x](a.md)\n- [ ]\n- a [ ] b":          whole,
	} {
		if got := strings.Join(tasksOf(parse(t, text)), "; "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	if got := parse(t, "- [ ] a\n-[ ] b\n- [] c\n\n[ ] d").Warnings; len(got) != 3 ||
		!strings.HasPrefix(got[0], "s.md:2") {
		t.Errorf("what only looks like a box gives %q", got)
	}
	if _, err := source.ParseSpec("s.md", strings.Repeat("- [ ] a\n", 1001)); err == nil {
		t.Error("there is no limit")
	}
}

func TestTickingChangesOnlyTheBox(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("孛 \n\n" + text)
			return encoded
		}
	}
	ticks := map[string]bool{}
	for _, key := range parse(t, shop).Items[0].Box.Keys {
		ticks[key] = true
	}
	ticked := strings.NewReplacer("[ ] Add tax", "[x] Add tax", "[ ] rounding", "[x] rounding").Replace(shop)
	for name, save := range map[string]func(string) string{
		"as it is":  strings.Clone,
		"Windows":   func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":        strings.NewReplacer("\n", "\r").Replace,
		"Latin-1":   strings.NewReplacer("Prices", "Pr\xe9ces").Replace,
		"no-break":  strings.NewReplacer("[ ]", "[\u00a0]").Replace,
		"moved":     strings.NewReplacer("## Cart", "- [ ] New\n\n## Cart").Replace,
		"UTF-16 LE": utf16(unicode.LittleEndian),
		"UTF-16 BE": utf16(unicode.BigEndian),
	} {
		if diff := cmp.Diff(save(ticked), string(source.SetTicks([]byte(save(shop)), ticks))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestTickingEachTaskFinishesAnyChecklist(t *testing.T) {
	pieces := []string{
		"- [ ] a", "- [x] b", "1. [ ] [c]", "- ", "> ", "  ", "\t", "\n", "\n", "\n", "\n\n", "```",
		"## d", "---", "[e]: f", "<p>",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := "# T\n"
		for range random.IntN(30) {
			text += pieces[random.IntN(len(pieces))]
		}
		file, before := []byte(text), source.Ticks([]byte(text))
		spec := parse(t, text)
		if !spec.HasTasks {
			continue
		}
		for i, item := range spec.Items {
			ticks := map[string]bool{}
			for _, key := range item.Box.Keys {
				ticks[key] = true
			}
			file = source.SetTicks(file, ticks)
			if left := len(parse(t, string(file)).Items); left != len(spec.Items)-i-1 {
				t.Fatalf("%q has %d tasks left as %q", text, left, file)
			}
		}
		if undone := source.SetTicks(file, before); string(undone) != text ||
			!maps.Equal(source.Ticks(undone), before) {
			t.Fatalf("%q comes back as %q", text, undone)
		}
	}
}
