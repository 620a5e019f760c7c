package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// chartDays is how far back a chart of days goes.
const chartDays = 30

// A chart has a column of stacked amounts for each day. Its places are per cents, so it fits any width.
type chart struct {
	Title, Top, Middle, First, Last string
	Series                          []series
	Columns                         []column
}

// A series is one colour of a chart, with its amounts by date.
type series struct {
	Name, Class string
	byDate      map[string]float64
}

type column struct {
	X, Width float64
	// Words say what the column shows.
	Words  string
	Blocks []block
}

type block struct {
	Y, Height float64
	Class     string
}

// daily charts the last days, oldest first. Without any amount in them, it has no columns.
func daily(title string, format func(float64) string, all ...series) chart {
	c, highest := chart{Title: title, Series: all}, 0.0
	var days []time.Time
	for back := chartDays - 1; back >= 0; back-- {
		day, sum := time.Now().AddDate(0, 0, -back), 0.0
		for _, s := range all {
			sum += s.byDate[day.Format(time.DateOnly)]
		}
		days, highest = append(days, day), max(highest, sum)
	}
	if highest == 0 {
		return c
	}
	top := roundUp(highest)
	c.Top, c.Middle, c.First, c.Last = format(top), format(top/2), days[0].Format("2 Jan"), "Today"
	for i, day := range days {
		col, y := column{X: (float64(i) + 0.15) * 100 / chartDays, Width: 70.0 / chartDays}, 100.0
		var words []string
		for _, s := range all {
			if amount := s.byDate[day.Format(time.DateOnly)]; amount > 0 {
				y -= 100 * amount / top
				col.Blocks, words = append(col.Blocks, block{y, 100 * amount / top, s.Class}), append(words, format(amount)+" "+s.Name)
			}
		}
		col.Words = day.Format("2 Jan: ") + strings.Join(words, ", ")
		c.Columns = append(c.Columns, col)
	}
	return c
}

// roundUp returns a round number that is no smaller, and whose half is round too.
func roundUp(n float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(n)))
	return unit * 2 * math.Ceil(n/unit/2)
}

func counted(n float64) string { return fmt.Sprintf("%.0f", n) }

// A bar is one row of a ranking.
type bar struct {
	Label, Value, Class string
	// Percent is of the longest.
	Percent float64
}

// ranked turns rows into bars, the longest first. It leaves out those of no length.
func ranked[R any](rows []R, format func(float64) string, read func(R) (label, class string, amount float64)) (bars []bar) {
	longest := 0.0
	for _, row := range rows {
		if label, class, amount := read(row); amount > 0 {
			bars, longest = append(bars, bar{label, format(amount), class, amount}), max(longest, amount)
		}
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Percent, a.Percent) })
	for i := range bars {
		bars[i].Percent *= 100 / longest
	}
	return bars
}
