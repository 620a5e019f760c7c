package web

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"temper/internal/task"
)

// chartDays is how far back a chart of days goes.
const chartDays = 30

// A chart has a column of stacked amounts for each day. Its coordinates are percentages, so it fits any width.
type chart struct {
	Title, Top, Middle, First, Last string
	Series                          []series
	Columns                         []column
	// Table has the days with any amount, newest first: the date, and then a value for each series.
	Table [][]string
}

// A series is one colour of a chart, with its amounts by date.
type series struct {
	Name, Class string
	byDate      map[string]float64
}

func newSeries(name, class string) series {
	return series{Name: name, Class: class, byDate: map[string]float64{}}
}

func countSeries(name, class string, byDate map[string]int) series {
	s := newSeries(name, class)
	for date, count := range byDate {
		s.byDate[date] = float64(count)
	}
	return s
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

// dailyChart charts the last days, oldest first. Without any amount in them, it has no columns.
func dailyChart(title string, format func(float64) string, all ...series) chart {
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
		values := []string{day.Format("2 Jan")}
		for _, s := range all {
			values = append(values, format(s.byDate[day.Format(time.DateOnly)]))
			if amount := s.byDate[day.Format(time.DateOnly)]; amount > 0 {
				y -= 100 * amount / top
				col.Blocks = append(col.Blocks, block{Y: y, Height: 100 * amount / top, Class: s.Class})
				words = append(words, format(amount)+" "+s.Name)
			}
		}
		col.Words = day.Format("2 Jan: ") + strings.Join(words, ", ")
		c.Columns = append(c.Columns, col)
		if len(words) > 0 {
			c.Table = slices.Insert(c.Table, 0, values)
		}
	}
	return c
}

// roundUp returns a round number that is no smaller, and whose half is round too.
func roundUp(n float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(n)))
	return unit * 2 * math.Ceil(n/unit/2)
}

func wholeNumber(n float64) string { return fmt.Sprintf("%.0f", n) }

// A bar is one row of a ranking.
type bar struct {
	Label, Class string
	amount       float64
	// Value is the amount in words, and Percent its share of the largest. rank sets both.
	Value   string
	Percent float64
}

// rank turns rows into bars, the longest first. It leaves out those of no length.
func rank[R any](rows []R, format func(float64) string, toBar func(R) bar) []bar {
	var bars []bar
	for _, row := range rows {
		if b := toBar(row); b.amount > 0 {
			bars = append(bars, b)
		}
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.amount, a.amount) })
	for i, b := range bars {
		bars[i].Value, bars[i].Percent = format(b.amount), 100*b.amount/bars[0].amount
	}
	return bars
}

// rankCounts ranks counts by their names.
func rankCounts[K ~string](counts map[K]int, class func(K) string) []bar {
	return rank(slices.Sorted(maps.Keys(counts)), wholeNumber, func(name K) bar {
		return bar{Label: task.Spaced(name), Class: class(name), amount: float64(counts[name])}
	})
}

// rankStandings ranks counts of tasks, with the labels and colours of their badges.
func rankStandings(counts map[task.Standing]int) []bar {
	byLabel, tones := map[string]int{}, map[string]string{}
	for standing, count := range counts {
		byLabel[standing.Label()] += count
		tones[standing.Label()] = string(standing.Tone())
	}
	return rankCounts(byLabel, func(label string) string { return tones[label] })
}
