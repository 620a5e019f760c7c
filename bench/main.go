// Bench measures Temper beside its peers and prints Markdown tables. docs/performance.md has the method.
//
// Run it with `make bench`. It needs Linux, whose /proc it reads for memory.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// A section is one table of measurements, in a file of its own.
type section struct {
	name    string
	measure func(context.Context, *lab) (table, error)
}

func sections() []section {
	return []section{
		{"peers", besidePeers},
		{"iterations", betweenIterations},
		{"graphs", graphs},
		{"planning", planning},
		{"sandbox", inSandbox},
		{"first", firstTask},
		{"verdict", verdicts},
		{"watch", watching},
		{"init", surveying},
		{"lint", linting},
		{"generate", generating},
		{"audit", auditing},
		{"condense", condensing},
		{"webhook", delivering},
		{"workers", scaling},
		{"stored", fullStore},
		{"server", serving},
		{"review", reviewing},
	}
}

func main() {
	run := measure
	if filepath.Base(os.Args[0]) == agentName {
		run = playAgent
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure() error {
	only := flag.String("only", "", "measure just this `section`")
	rounds := flag.Int("rounds", 15, "samples for each median")
	flag.Parse()
	chosen := slices.DeleteFunc(sections(), func(s section) bool { return *only != "" && s.name != *only })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no section %q", *only)
	}
	if *rounds < 1 {
		return fmt.Errorf("-rounds must be at least 1, not %d", *rounds)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "temper-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	l, err := newLab(scratch, *rounds)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		t, err := s.measure(ctx, l)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Println(t)
	}
	return nil
}
