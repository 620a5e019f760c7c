package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"temper/internal/task"
)

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width == 0 {
		return view
	}
	head, foot := m.header(), m.footer()
	if m.input != nil {
		text, column := m.input.view(m.width)
		foot, view.Cursor = []string{text}, tea.NewCursor(column, m.height-1)
	}
	height := m.height - len(head) - len(foot)
	lines := slices.Concat(head, fill(m.body(height), height), foot)
	for i := range lines {
		lines[i] = truncate(lines[i], m.width)
	}
	view.Content = strings.Join(lines, "\n")
	return view
}

func (m *model) header() []string {
	counts, month := m.board.Counts, m.board.Month
	var figures []string
	if counts.NeedsYou > 0 {
		figures = append(figures, paint(yellow, fmt.Sprint(counts.NeedsYou, " for you")))
	}
	figures = append(figures, paint(cyan, fmt.Sprint(counts.Live, " live")), paint(green, fmt.Sprint(counts.Verified, " verified")), task.Dollars(month.TodayUSD)+" today")
	names := paint(bold, "temper ") + choices(int(m.tab), "Tasks", "Cost", "Help")
	for len(figures) > 1 && ansi.StringWidth(names+strings.Join(figures, " · ")) >= m.width {
		figures = figures[:len(figures)-1]
	}
	scope := map[bool]string{true: "all projects "}[m.AllProjects] + map[bool]string{true: "only live"}[m.ActiveOnly]
	lines := []string{spread(names, strings.Join(figures, paint(faint, " · ")), m.width), rule(m.width, strings.TrimSpace(scope))}
	if month.Alert != "" {
		word := map[bool]string{true: "Budget exceeded: ", false: "Budget warning: "}[month.Over]
		lines = append(lines, paint(budgetStyle(month)+";7", fit(" "+word+month.Alert, m.width)))
	}
	return lines
}

func (m *model) body(height int) []string {
	switch {
	case m.tab == helpTab:
		return m.page.show(helpLines(), height)
	case m.tab == costTab:
		return m.page.show(costLines(m.costs, m.board.Month, m.width), height)
	case m.task != nil:
		return m.task.view(m.width, height, m.Describe)
	case len(m.list.rows) > 0:
		return m.list.view(m.width, height)
	}
	lines := []string{"", "  No tasks yet.", "", "  Start one in another terminal, and it appears here:", "", paint(cyan, `    temper run "fix the failing tests"`), ""}
	if m.ActiveOnly {
		lines[1] = "  No task is live. Press o to see those that have ended."
	}
	if !m.AllProjects {
		lines = append(lines, "  Press A to see the tasks of all projects.")
	}
	return lines
}

// footer returns the question, or what there is to say, above the keys.
func (m *model) footer() []string {
	if m.question != nil {
		return wrap(yellow+";1", m.question.question+" [y/N]", m.width)
	}
	var lines []string
	if said := cmp.Or(m.message, paint(red, line(m.trouble))); said != "" {
		lines = strings.Split(ansi.Wrap(said, m.width, ""), "\n")
		lines = lines[:min(len(lines), 4)]
	}
	var keys []offer
	r, chosen := m.chosen()
	if chosen {
		keys = offers(r)
	}
	switch v := m.task; {
	case !chosen:
		keys = []offer{{"tab", "next tab"}}
	case v == nil && r.Status.Held():
		keys = append(keys, offer{"w", "watch"}, offer{"l", "log"}, offer{"d", "diff"}, offer{"enter", "receipt"})
	case v == nil:
		keys = append(keys, offer{"enter", "receipt"}, offer{"d", "diff"}, offer{"l", "log"})
	case v.pane == logPane:
		keys = append(keys, offer{"tab", "filter"}, offer{"f", "follow"}, offer{"esc", "back"})
	default:
		keys = append(keys, offer{"←→", "view"}, offer{"esc", "back"})
	}
	return append(lines, keyLine(keys, m.width))
}

// keyLine names as many keys as fit beside those for help and for leaving.
func keyLine(keys []offer, width int) (text string) {
	name := func(o offer) string { return paint(cyan, o.key) + " " + o.verb }
	always := name(offer{"?", "help"}) + "  " + name(offer{"q", "quit"})
	for _, key := range keys {
		if longer := text + name(key) + "  "; ansi.StringWidth(longer+always) < width {
			text = longer
		}
	}
	return spread(text, always, width)
}

// rule is a line across the screen, with a label near its end.
func rule(width int, label string) string {
	if label != "" {
		label = " " + label + " ─"
	}
	return paint(faint, strings.Repeat("─", max(width-ansi.StringWidth(label), 0))+label)
}

// fill cuts or pads lines to a height.
func fill(lines []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, lines)
	return filled
}
