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

func drawGraph(nodes []report.Node) (d drawing) {
	const width, height, columnGap, rowGap, margin, longestLabel = 188, 54, 44, 14, 2, 21
	rows := map[int]int{}
	for _, node := range nodes {
		b := box{
			Node:  node,
			X:     margin + (node.Stage-1)*(width+columnGap),
			Y:     margin + rows[node.Stage]*(height+rowGap),
			Label: ansi.Truncate(node.Name, longestLabel, "…"),
		}
		rows[node.Stage]++
		d.Boxes = append(d.Boxes, b)
		d.Width, d.Height = max(d.Width, b.X+width+margin), max(d.Height, b.Y+height+margin)
	}
	for _, to := range d.Boxes {
		for _, needed := range to.After {
			from := d.Boxes[needed]
			// An edge goes straight to the last gap between columns, and curves to its row there.
			straight := fmt.Sprintf("M%d %d H%d", from.X+width, from.Y+height/2, to.X-columnGap)
			curve := fmt.Sprintf("c%[1]d 0 %[1]d %[2]d %[3]d %[2]d", columnGap/2, to.Y-from.Y, columnGap)
			d.Edges = append(d.Edges, straight+" "+curve)
		}
	}
	return d
}
