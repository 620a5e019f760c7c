// Package stacks lists the languages that Temper knows.
package stacks

import (
	"temper/internal/sandbox/registry"
	"temper/internal/stack/golang"
	"temper/internal/stack/jvm"
	"temper/internal/stack/node"
	"temper/internal/stack/python"
	"temper/internal/stack/rust"
)

// Ecosystems returns what a sandbox must know of each language's tools.
func Ecosystems() []registry.Ecosystem {
	return []registry.Ecosystem{
		golang.Ecosystem(), node.Ecosystem(), python.Ecosystem(), rust.Ecosystem(), jvm.Ecosystem(),
	}
}
