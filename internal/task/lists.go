package task

import "slices"

// Union returns the items of all lists, each once and in order.
func Union(lists ...[]string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(item string) (again bool) {
		again, seen[item] = seen[item], true
		return again
	})
}
