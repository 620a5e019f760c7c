// Package yml reads YAML for the linters: within limits, with aliases and merges resolved, and with lines kept.
package yml

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a value.
type Kind string

// The kinds, as messages name them.
const (
	Null   Kind = "nothing"
	String Kind = "text"
	Int    Kind = "a whole number"
	Float  Kind = "a decimal number"
	Bool   Kind = "true or false"
	List   Kind = "a list"
	Map    Kind = "a mapping"
)

// A Node is a value. Every method takes nil for a value that is absent.
type Node struct {
	Kind Kind
	// Line is that of the value's key, for a list or mapping that has one.
	Line  int
	Value string
	// Tag is set only for an application's own, such as !reference.
	Tag string
	// Plain is true for a scalar without quotes.
	Plain bool
	Items []*Node
	Pairs []Pair

	// index finds keys in a large mapping.
	index map[string]*Node
	// size and depth count what aliases stand for.
	size, depth int
}

// A Pair is one entry of a mapping.
type Pair struct {
	Key   string
	Line  int
	Value *Node
}

// Get follows keys down through mappings.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.child(key)
	}
	return n
}

func (n *Node) child(key string) *Node {
	if n != nil && n.index != nil {
		return n.index[key]
	}
	for _, pair := range n.Entries() {
		if pair.Key == key {
			return pair.Value
		}
	}
	return nil
}

// Put sets what the keys lead to, and makes the mappings on the way. It leaves alone what is no mapping.
func (n *Node) Put(value *Node, keys ...string) {
	if !n.Is(Map) {
		return
	}
	inner := n.child(keys[0])
	if inner == nil {
		inner = &Node{Kind: Null, Line: n.Line}
		n.Pairs, n.index = append(slices.Clip(n.Pairs), Pair{keys[0], n.Line, inner}), nil
	}
	if len(keys) == 1 {
		*inner = *value
		return
	}
	if inner.Kind == Null {
		inner.Kind = Map
	}
	inner.Put(value, keys[1:]...)
}

// Is reports whether the value is present and of a kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// IsScalar reports whether the value is text, a number or a truth value.
func (n *Node) IsScalar() bool { return n != nil && n.Kind != Null && n.Kind != List && n.Kind != Map }

// Has reports whether the keys lead to anything but null or empty text.
func (n *Node) Has(keys ...string) bool {
	found := n.Get(keys...)
	return found != nil && found.Kind != Null && (found.Kind != String || found.Value != "")
}

// Given returns those of the keys, which spaces separate, that the mapping has.
func (n *Node) Given(keys string) []string {
	var given []string
	for key := range strings.FieldsSeq(keys) {
		if n.Has(key) {
			given = append(given, key)
		}
	}
	return given
}

// Text returns the scalar that the keys lead to, or "".
func (n *Node) Text(keys ...string) string {
	if found := n.Get(keys...); found.IsScalar() {
		return found.Value
	}
	return ""
}

// Number returns the number that the keys lead to.
func (n *Node) Number(keys ...string) (float64, bool) {
	number, err := strconv.ParseFloat(n.Text(keys...), 64)
	return number, err == nil
}

// True reports whether the keys lead to a word for true.
func (n *Node) True(keys ...string) bool {
	return slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(n.Text(keys...)))
}

// IsOldBool reports whether YAML 1.1, unlike 1.2, reads the value as true or false.
func (n *Node) IsOldBool() bool {
	spellings := []string{
		"y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF",
	}
	return n.Is(String) &&
		n.Plain && len(n.Value) <= 3 &&
		slices.Contains(spellings, n.Value)
}

// At returns the line of the last value along the keys that is present.
func (n *Node) At(keys ...string) int {
	line := 1
	for i := 0; n != nil; i++ {
		line = n.Line
		if i == len(keys) {
			break
		}
		n = n.child(keys[i])
	}
	return line
}

// List returns the items of the list that the keys lead to.
func (n *Node) List(keys ...string) []*Node {
	if found := n.Get(keys...); found != nil {
		return found.Items
	}
	return nil
}

// OneOrMore is List, but takes any other value for a list of one.
func (n *Node) OneOrMore(keys ...string) []*Node {
	if found := n.Get(keys...); found != nil && found.Kind != List && found.Kind != Null {
		return []*Node{found}
	}
	return n.List(keys...)
}

// Entries returns the pairs of the mapping that the keys lead to.
func (n *Node) Entries(keys ...string) []Pair {
	if found := n.Get(keys...); found != nil {
		return found.Pairs
	}
	return nil
}

// Keys yields the keys of a mapping.
func (n *Node) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, pair := range n.Entries() {
			if !yield(pair.Key) {
				return
			}
		}
	}
}

// Digest returns a text that is the same for two values only if they are, however they are laid out.
func (n *Node) Digest() string {
	sum := sha256.New()
	n.Walk(func(part *Node) {
		fmt.Fprintf(sum, "%q %q %q %d\n", part.Kind, part.Value, slices.Collect(part.Keys()), len(part.Items))
	})
	return string(sum.Sum(nil))
}

// Walk visits the value and all that is within it.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for _, pair := range n.Pairs {
		pair.Value.Walk(visit)
	}
}
