package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A table is rows of cells. The first row is the heading.
type table [][]string

// String returns the table as Markdown.
func (t table) String() string {
	var text strings.Builder
	for i, row := range t {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	return text.String()
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func figure(value float64, unit string) string { return fmt.Sprintf("%.1f %s", value, unit) }
