// Package tui is the terminal dashboard. It shows what the operations report, and calls them for all that it does.
//
// All text of tasks passes through clean, so none of it can drive the terminal. Tasks run in processes
// of their own, and leaving the dashboard stops none.
package tui

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/lineedit"
	"temper/internal/task"
)

// Options say what a dashboard shows, and where.
type Options struct {
	In, Out *os.File
	Colour  bool
	Refresh time.Duration
	// ActiveOnly leaves out the tasks that have ended.
	ActiveOnly, AllProjects bool
	// Watch, if set, is the id of a task whose live monitor comes first.
	Watch string
	// Describe puts a receipt into words that are safe for a terminal.
	Describe func(record.Receipt) string
}

// Run shows the dashboard until the user leaves it or ctx ends, and until what the user has asked for is done.
func Run(ctx context.Context, p *scope.Project, o Options) error {
	m := &model{Options: o, ctx: context.WithoutCancel(ctx), project: p}
	if o.Watch != "" {
		m.open(record.Receipt{TaskID: o.Watch}, livePane)
	}
	q := m.query()
	q.limit = screenful
	first, err := q.read(ctx, p)
	if err != nil {
		return err
	}
	m.take(first)
	defer m.busy.Wait()
	profile := colorprofile.ASCII
	if o.Colour {
		profile = colorprofile.ANSI
	}
	program := tea.NewProgram(m, tea.WithInput(o.In), tea.WithOutput(o.Out), tea.WithEnvironment(p.OwnEnv().List()),
		tea.WithColorProfile(profile), tea.WithFPS(120), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil {
		return fmt.Errorf("show the dashboard: %w", err)
	}
	return nil
}

type tab int

const (
	tasksTab tab = iota
	costTab
	helpTab
	tabs
)

type model struct {
	Options
	ctx context.Context
	// project is what other scopes are derived from: one for each action, and reader for all readings but the first.
	project, reader *scope.Project
	busy            sync.WaitGroup
	// reading is true while one is under way, and stale if another is due right after it.
	reading, stale bool

	width, height int
	tab           tab
	board         report.Board
	list          list
	costs         *report.Costs
	// page scrolls the Cost and Help tabs.
	page pager
	// task is the one that is open, if any.
	task *taskView

	// question and input take all keys while they are set.
	question *action
	input    *input
	// message is what came of the last action, and trouble why the store cannot be read.
	message, trouble string
}

// An input is guidance for the task with this id, as it is typed.
type input struct {
	id string
	*lineedit.Field
}

type tick struct{}

func (m *model) Init() tea.Cmd { return tickIn(min(m.Refresh, 100*time.Millisecond)) }

func tickIn(d time.Duration) tea.Cmd { return tea.Tick(d, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.input != nil {
			m.input.Resize(m.width)
		}
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		if m.input != nil {
			m.input.Paste(msg.Content)
		}
	case tick:
		if m.reading {
			return m, tickIn(m.Refresh)
		}
		return m, tea.Batch(m.reread(), tickIn(m.Refresh))
	case reading:
		m.take(msg)
		if m.stale {
			return m, m.reread()
		}
	case action:
		m.message, m.question = "", &msg
	case outcome:
		m.message = string(msg)
		return m, m.reread()
	}
	return m, nil
}

// quietCaller returns the caller for work that must not write to the screen, or ask anything.
func (m *model) quietCaller() scope.Caller { return m.project.Unattended(func(task.Event) {}) }

// inBackground starts work that the dashboard waits for before it ends.
func (m *model) inBackground(work func() tea.Msg) tea.Cmd {
	done := make(chan tea.Msg, 1)
	m.busy.Go(func() { done <- work() })
	return func() tea.Msg { return <-done }
}
