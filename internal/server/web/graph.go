package web

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/app/report"
)

// A drawing is a run's graph, in pixels, with a column for each stage.
type drawing struct {
	Width, Height int
	Boxes         []box
	// Edges are SVG paths.
	Edges []string
}

type box struct {
	report.Node
	X, Y  int
	Label string
}

func draw(nodes []report.Node) (d drawing) {
	const width, height, across, down, letters = 188, 54, 44, 14, 21
	rows := map[int]int{}
	for _, node := range nodes {
		b := box{node, 2 + (node.Stage-1)*(width+across), 2 + rows[node.Stage]*(height+down), ansi.Truncate(node.Name, letters, "…")}
		rows[node.Stage]++
		d.Boxes, d.Width, d.Height = append(d.Boxes, b), max(d.Width, b.X+width+2), max(d.Height, b.Y+height+2)
	}
	for _, to := range d.Boxes {
		for _, needed := range to.After {
			from := d.Boxes[needed]
			d.Edges = append(d.Edges, fmt.Sprintf("M%d %d H%d c%d 0 %[4]d %d %d %[5]d", from.X+width, from.Y+height/2, to.X-across, across/2, to.Y-from.Y, across))
		}
	}
	return d
}
