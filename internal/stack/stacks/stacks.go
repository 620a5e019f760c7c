// Package stacks lists the languages that Temper knows.
package stacks

import (
	"temper/internal/stack"
	"temper/internal/stack/cmake"
	"temper/internal/stack/golang"
	"temper/internal/stack/jvm"
	"temper/internal/stack/makefile"
	"temper/internal/stack/node"
	"temper/internal/stack/other"
	"temper/internal/stack/php"
	"temper/internal/stack/python"
	"temper/internal/stack/ruby"
	"temper/internal/stack/rust"
	"temper/internal/stack/shell"
)

// All returns every stack. A project that mixes languages gets their checks in this order.
func All() stack.Stacks {
	return stack.Stacks{
		golang.Stack(),
		node.Stack(),
		python.Stack(),
		rust.Stack(),
		jvm.Stack(),
		cmake.Stack(),
		ruby.Stack(),
		php.Stack(),
		makefile.Stack(),
		shell.Stack(),
		other.Stack(),
	}
}
