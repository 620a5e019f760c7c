package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"temper/internal/style"
	"temper/internal/task"
)

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width == 0 {
		return view
	}
	head, foot := m.header(), m.footer()
	if m.input != nil {
		typed, cursor := m.input.View()
		foot, view.Cursor = []string{typed}, cursor
		view.Cursor.Y = m.height - 1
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
		figures = append(figures, style.Yellow.Paint(fmt.Sprint(counts.NeedsYou, " for you")))
	}
	figures = append(figures,
		style.Cyan.Paint(fmt.Sprint(counts.Live, " live")),
		style.Green.Paint(fmt.Sprint(counts.Verified, " verified")),
		task.Dollars(month.TodayUSD)+" today")
	names := style.Bold.Paint("temper ") + choices(int(m.tab), "Tasks", "Cost", "Help")
	for len(figures) > 1 && ansi.StringWidth(names+strings.Join(figures, " · ")) >= m.width {
		figures = figures[:len(figures)-1]
	}
	var listed []string
	if m.AllProjects {
		listed = append(listed, "all projects")
	}
	if m.ActiveOnly {
		listed = append(listed, "only live")
	}
	lines := []string{
		spread(names, strings.Join(figures, style.Faint.Paint(" · ")), m.width),
		rule(m.width, strings.Join(listed, " ")),
	}
	if month.Alert != "" {
		alert := " Budget warning: " + month.Alert
		if month.Over {
			alert = " Budget exceeded: " + month.Alert
		}
		lines = append(lines, (budgetStyle(month) | style.Reverse).Paint(fit(alert, m.width)))
	}
	return lines
}

func (m *model) body(height int) []string {
	switch {
	case m.tab == helpTab:
		return m.page.show(helpLines(), m.width, height)
	case m.tab == costTab:
		return m.page.show(costLines(m.costs, m.board.Month, m.width), m.width, height)
	case m.task != nil:
		return m.task.view(m.width, height, m.Describe)
	case len(m.list.rows) > 0:
		return m.list.view(m.width, height)
	}
	lines := []string{
		"",
		"  No tasks yet.",
		"",
		"  Start one in another terminal, and it appears here:",
		"",
		style.Cyan.Paint(`    temper run "fix the failing tests"`),
		"",
	}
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
		return wrap(style.Yellow|style.Bold, m.question.question+" [y/N]", m.width)
	}
	var lines []string
	if said := cmp.Or(m.message, style.Red.Paint(line(m.trouble))); said != "" {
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
	name := func(o offer) string { return style.Cyan.Paint(o.key) + " " + o.verb }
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
	return style.Faint.Paint(strings.Repeat("─", max(width-ansi.StringWidth(label), 0)) + label)
}

// fill cuts or pads lines to a height.
func fill(lines []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, lines)
	return filled
}
