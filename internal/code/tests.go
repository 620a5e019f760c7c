package code

import (
	"slices"
	"strings"
)

// Tests returns the functions that are named or marked as tests, and the calls such as it("adds", ...) that make one.
// The Name of such a call is its title.
func (f *File) Tests() (tests []Function) {
	for _, fn := range f.Functions {
		isMarked := strings.Contains(fn.Header, "test ]") || strings.Contains(fn.Header, "@ Test")
		if isMarked || strings.HasPrefix(strings.ToLower(fn.Name), "test") {
			tests = append(tests, fn)
		}
	}
	for i, t := range f.Tokens {
		title := f.Token(i + 2)
		isPlain := title.Kind == String && f.Token(i+3).Is(",") && !strings.ContainsAny(title.Text, `\$`)
		if t.Is("test", "it") && !f.Token(i-1).Is(".") && f.Token(i+1).Is("(") && isPlain {
			tests = append(tests,
				Function{Name: title.Value(), At: t.At, Start: title.End(), End: f.Token(f.Partner(i + 1)).At})
		}
	}
	return tests
}

// Tests returns the sorted names of the tests that an edit adds or changes. It returns none if some hunk is in no
// test, as that may bear on any test in the file. Lines that isImport accepts do not count.
func (e Edit) Tests(isImport func(Line) bool) (names []string) {
	tests := e.After.Tests()
	for _, hunk := range e.Hunks {
		if !slices.ContainsFunc(slices.Concat(hunk.Removed, hunk.Added), func(l Line) bool { return !isImport(l) }) {
			continue
		}
		first, last, known := hunk.At, hunk.At, len(names)
		if len(hunk.Added) > 0 {
			end := hunk.Added[len(hunk.Added)-1].Tokens
			first, last = hunk.Added[0].Tokens[0].At, end[len(end)-1].At
		}
		for _, test := range tests {
			if test.At <= last && first <= test.End {
				names = append(names, test.Name)
			}
		}
		if len(names) == known {
			return nil
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
