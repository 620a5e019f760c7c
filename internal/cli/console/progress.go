package console

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"temper/internal/config"
	"temper/internal/style"
	"temper/internal/task"
)

// Detail is how much progress is shown.
type Detail int

// The levels of detail.
const (
	// unset leaves it to the settings.
	unset Detail = iota
	Silent
	normal
	Verbose
	Debug
)

// Progress shows events as lines. On a terminal it keeps running totals below them, and for a run a line for each step.
type Progress struct {
	mu      sync.Mutex
	out     *os.File
	detail  Detail
	painter style.Painter

	started   time.Time
	iteration string
	spend     task.Usage
	board     board
	ticker    *time.Timer
	// drawn is the number of lines of totals on the screen.
	drawn  int
	closed bool
}

// IsSilent reports whether the flags or the settings have turned progress off.
func (p *Progress) IsSilent() bool { return p.detail == Silent }

// Configure takes the level of detail from the settings, unless a flag has chosen one.
func (p *Progress) Configure(s config.Settings) {
	configured := map[string]Detail{"error": Silent, "warn": Silent, "debug": Verbose, "trace": Debug}[s.Logging.Level]
	if !s.Logging.Progress {
		configured = Silent
	}
	p.detail = cmp.Or(p.detail, configured)
}

// Show shows an event. It may be called from any goroutine.
func (p *Progress) Show(event task.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spend = p.spend.Plus(event.Usage)
	if event.Step != "" {
		p.board.note(event)
	} else if event.Kind == task.EventIteration {
		p.iteration = event.Text
	}
	level := cmp.Or(p.detail, normal)
	line, shown := EventLine(event, level, p.painter)
	// Where the board shows what each step is doing, only what a user may want to scroll back to is kept.
	if event.Step != "" && bool(p.painter) && level == normal {
		shown = shown && slices.Contains([]task.EventKind{
			task.EventVerdict, task.EventNotice, task.EventDenied, task.EventReview, task.EventExam,
		}, event.Kind)
	}
	if shown {
		p.clear()
		fmt.Fprintln(p.out, line)
	}
	if shown || p.ticker == nil {
		p.draw()
	}
}

// draw writes the board and the line of totals, and schedules the next redraw.
func (p *Progress) draw() {
	if !bool(p.painter) || p.closed || p.detail == Silent {
		return
	}
	status := []string{task.Span(time.Since(p.started).Round(time.Second))}
	if p.iteration != "" {
		status = append(status, p.iteration)
	}
	if p.spend.Reported {
		status = append(status, task.Dollars(p.spend.USD))
	}
	width, height, _ := term.GetSize(int(p.out.Fd()))
	lines := append(p.board.lines(cmp.Or(height, 24)-3), p.painter.Paint(style.Faint, strings.Join(status, " · ")))
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, cmp.Or(width, 80)-1, "…")
	}
	fmt.Fprint(p.out, p.stopDrawing()+strings.Join(lines, "\n"))
	p.drawn, p.ticker = len(lines), time.AfterFunc(250*time.Millisecond, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.ticker != nil {
			p.draw()
		}
	})
}

// stopDrawing stops the redrawing, and returns the escape sequence that takes the drawn lines off the screen.
func (p *Progress) stopDrawing() string {
	if p.ticker == nil {
		return ""
	}
	p.ticker.Stop()
	p.ticker = nil
	return "\r" + strings.Repeat(ansi.CursorUp(1), p.drawn-1) + ansi.EraseScreenBelow
}

func (p *Progress) clear() { fmt.Fprint(p.out, p.stopDrawing()) }

// Pause takes the totals away until the next event, so that a question can be asked.
func (p *Progress) Pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

// Close takes the line of totals away. It may be called more than once.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.clear()
}

// Reopen starts the totals again, for another task.
func (p *Progress) Reopen() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed, p.started, p.iteration, p.spend = false, time.Now(), "", task.Usage{}
}
