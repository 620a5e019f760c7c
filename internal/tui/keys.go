package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"temper/internal/app/record"
	"temper/internal/lineedit"
	"temper/internal/style"
)

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	m.message = ""
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case m.question != nil:
		return m.answer(key)
	case m.input != nil:
		return m.edit(msg)
	case key == "q":
		return tea.Quit
	case m.move(key):
		return nil
	case m.navigate(key):
		return m.reread()
	}
	switch r, chosen := m.chosen(); {
	case key == "p":
		m.question = pruning()
	case chosen && key == "t":
		m.input = &input{r.TaskID, lineedit.New("Tell "+r.TaskID+": ", style.Bold, m.width)}
	case chosen:
		m.question = m.actionFor(key, r)
	}
	return nil
}

// answer takes any key but y for a no to the open question.
func (m *model) answer(key string) tea.Cmd {
	act := *m.question
	m.question = nil
	if key != "y" && key != "Y" {
		return nil
	}
	return m.start(act)
}

// edit takes a key while guidance is being typed.
func (m *model) edit(key tea.KeyPressMsg) tea.Cmd {
	typed := m.input
	switch key.String() {
	case "enter":
		m.input = nil
		if strings.TrimSpace(typed.Text()) != "" {
			return m.start(guidance(typed.id, typed.Text()))
		}
	case "esc":
		m.input = nil
	default:
		typed.Press(key)
	}
	return nil
}

// chosen returns the task that keys are about.
func (m *model) chosen() (record.Receipt, bool) {
	if m.task != nil {
		return m.task.receipt, m.tab == tasksTab
	}
	r, chosen := m.list.chosen()
	return r, chosen && m.tab == tasksTab
}

// move reports whether the key was one that moves through a list or a text.
func (m *model) move(key string) bool {
	const far = 1 << 30
	page := max(m.height-8, 1)
	by, moves := map[string]int{
		"up": -1, "down": 1, "pgup": -page, "pgdown": page, "space": page, "home": -far, "end": far,
	}[key]
	switch {
	case !moves:
	case m.tab != tasksTab:
		m.page.scroll(by)
	case m.task != nil:
		m.task.page.scroll(by)
		m.task.page.following = key == "end" && m.task.pane.grows()
	default:
		m.list.move(by)
	}
	return moves
}

// navigate reports whether the key was one that changes what is shown.
func (m *model) navigate(key string) bool {
	v := m.task
	if m.tab != tasksTab {
		v = nil
	}
	step := map[string]int{"tab": 1, "right": 1, "shift+tab": -1, "left": -1}[key]
	to, opens := map[string]pane{"enter": receiptPane, "w": livePane, "l": logPane, "d": diffPane}[key]
	switch r, chosen := m.chosen(); {
	case opens && chosen:
		m.open(r, to)
	case v != nil && v.pane == logPane && strings.HasSuffix(key, "tab"):
		v.filter = (v.filter + filters + filter(step)) % filters
	case v != nil && step != 0:
		m.open(r, (v.pane+panes+pane(step))%panes)
	case v != nil && v.pane.grows() && key == "f":
		v.page.following = !v.page.following
	case v != nil && key == "esc":
		m.task = nil
	case step != 0:
		m.tab, m.page = (m.tab+tabs+tab(step))%tabs, pager{}
	case key == "?":
		m.tab, m.page = helpTab, pager{}
	case key == "esc":
		m.tab = tasksTab
	case key == "o":
		m.ActiveOnly = !m.ActiveOnly
	case key == "A":
		m.AllProjects = !m.AllProjects
	default:
		return false
	}
	return true
}

func (m *model) open(r record.Receipt, to pane) {
	if m.task == nil {
		m.task, m.list.id = &taskView{receipt: r}, r.TaskID
	}
	m.task.pane, m.task.page = to, pager{following: to.grows()}
}

func helpLines() (lines []string) {
	for _, row := range [][2]string{
		{"", "LOOK"},
		{"↑ ↓", "choose a task, or scroll; also PgUp, PgDn, Home and End"},
		{"Enter", "its receipt: the verdict, what it proves and what it cost"},
		{"w  l  d", "watch it live, read its log, read its diff"},
		{"Tab  ← →", "next tab; in the log, Tab picks ALL, INFO, ERROR, AGENT or TOOL"},
		{"f", "follow the log's end, or stop following"},
		{"o  A", "only live tasks; all projects"},
		{"Esc  q", "go back; quit, which stops no task"},
		{},
		{"", "STEER"},
		{"t", "tell it more, answer it, or follow up on its finished work"},
		{"u", "move its work onto today's base, and judge it there"},
		{"a", "approve work that needs review, or a plan"},
		{"m", "merge its work into your checkout"},
		{"r", "resume one that stopped, with its work so far"},
		{"k", "kill it, and nothing else; its work is kept"},
		{"x", "discard its work"},
		{"p", "prune idle worktrees, merged branches and old logs"},
	} {
		if row[0] == "" {
			lines = append(lines, style.Bold.Paint(row[1]))
		} else {
			lines = append(lines, "  "+style.Cyan.Paint(fit(row[0], 10))+row[1])
		}
	}
	return lines
}
