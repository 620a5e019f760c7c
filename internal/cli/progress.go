package cli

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
	"temper/internal/task"
)

// detail is how much progress is shown.
type detail int

const (
	// unchosen leaves it to the settings.
	unchosen detail = iota
	silent
	normal
	verbose
	everything
)

// progress shows events as lines. On a terminal it keeps running totals below them, and for a run a line for each step.
type progress struct {
	mu      sync.Mutex
	out     *os.File
	detail  detail
	palette palette

	started   time.Time
	iteration string
	spend     task.Usage
	board     board
	ticker    *time.Timer
	// drawn is the number of lines of totals on the screen.
	drawn  int
	closed bool
}

func newProgress(out *os.File, d detail, p palette) *progress {
	return &progress{out: out, detail: d, palette: p, started: time.Now()}
}

func (p *progress) configure(s config.Settings) {
	configured := map[string]detail{"error": silent, "warn": silent, "debug": verbose, "trace": everything}[s.Logging.Level]
	if !s.Logging.Progress {
		configured = silent
	}
	p.detail = cmp.Or(p.detail, configured)
}

func (p *progress) show(event task.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spend = p.spend.Plus(event.Usage)
	if event.Step != "" {
		p.board.note(event)
	} else if event.Kind == task.EventIteration {
		p.iteration = event.Text
	}
	level := cmp.Or(p.detail, normal)
	line, shown := eventLine(event, level, p.palette)
	// Where the board shows what each step is doing, only what a user may want to scroll back to is kept.
	if event.Step != "" && bool(p.palette) && level == normal {
		shown = shown && slices.Contains([]task.EventKind{task.EventVerdict, task.EventNotice, task.EventDenied, task.EventReview}, event.Kind)
	}
	if shown {
		p.clear()
		fmt.Fprintln(p.out, line)
	}
	if shown || p.ticker == nil {
		p.draw()
	}
}

// draw writes the board and the line of totals, and sees to it that they are written again soon.
func (p *progress) draw() {
	if !bool(p.palette) || p.closed || p.detail == silent {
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
	lines := append(p.board.lines(cmp.Or(height, 24)-3), p.palette.paint(faint, strings.Join(status, " · ")))
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, cmp.Or(width, 80)-1, "…")
	}
	fmt.Fprint(p.out, p.erasure()+strings.Join(lines, "\n"))
	p.drawn, p.ticker = len(lines), time.AfterFunc(250*time.Millisecond, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.ticker != nil {
			p.draw()
		}
	})
}

// erasure stops the redrawing, and returns what takes the drawn lines off the screen.
func (p *progress) erasure() string {
	if p.ticker == nil {
		return ""
	}
	p.ticker.Stop()
	p.ticker = nil
	return "\r" + strings.Repeat(ansi.CursorUp(1), p.drawn-1) + ansi.EraseScreenBelow
}

func (p *progress) clear() { fmt.Fprint(p.out, p.erasure()) }

// pause takes the totals away until the next event, so that a question can be asked.
func (p *progress) pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

// close takes the line of totals away. It may be called on nil, and more than once.
func (p *progress) close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.clear()
}

// eventLine renders an event, and reports whether this level of detail shows it.
func eventLine(event task.Event, d detail, p palette) (string, bool) {
	if step := event.Step; step != "" {
		event.Step = ""
		line, shown := eventLine(event, d, p)
		prefix := "[" + task.Headline(task.Printable(step), 30) + "] "
		return prefix + strings.ReplaceAll(line, "\n", "\n"+prefix), shown
	}
	text, tint, needs := strings.TrimSpace(task.Printable(event.Text)), faint, normal
	switch event.Kind {
	case task.EventIteration:
		return p.paint(bold, text), d >= normal
	case task.EventSaid:
		if tint = cyan; d == normal {
			text = firstLines(text, 6)
		}
	case task.EventTool:
		if d == normal {
			text = task.Headline(text, 160)
		}
	case task.EventNotice, task.EventDenied:
		tint, needs = yellow, silent
	case task.EventVerdict:
		if tint = yellow; text == "verified" {
			tint = green
		}
	case task.EventStatus:
		if !strings.HasPrefix(text, string(task.Waiting)) {
			needs = verbose
		}
	case task.EventPrompt:
		needs = verbose
	case task.EventSpend:
		u := event.Usage
		text, needs = fmt.Sprintf("%s: %d in, %d out, $%.6f", u.Model, u.Input+u.CacheRead+u.CacheWrite, u.Output, u.USD), everything
	case task.EventSnapshot, task.EventConversation:
		needs = everything
	}
	const width = len("verdict")
	return p.paint(tint, fmt.Sprintf("%-*s", width, event.Kind)) + "  " + indent(text, width+2), d >= needs
}

func firstLines(text string, n int) string {
	lines := strings.SplitN(text, "\n", n+1)
	if len(lines) > n {
		lines[n] = "…"
	}
	return task.Clip(strings.Join(lines, "\n"), 1000)
}

// reopen starts the totals again, for another task.
func (p *progress) reopen() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed, p.started, p.iteration, p.spend = false, time.Now(), "", task.Usage{}
}
