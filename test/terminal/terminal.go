// Package terminal runs a program on a real pseudo-terminal, and keeps the screen that a person would see.
package terminal

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// A Terminal has one program on it. It answers none of that program's queries.
type Terminal struct {
	cmd    *exec.Cmd
	device *os.File
	// changed is signalled when there has been output, and closed when there can be no more.
	changed chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    bytes.Buffer
}

// Start starts a program on a terminal of this size.
func Start(cmd *exec.Cmd, width, height int) (*Terminal, error) {
	t := &Terminal{cmd: cmd, changed: make(chan struct{}, 1), screen: vt.NewEmulator(width, height)}
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	var err error
	t.device, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		return nil, err
	}
	go func() { _, _ = io.Copy(io.Discard, t.screen) }()
	go t.listen()
	return t, nil
}

func (t *Terminal) listen() {
	defer close(t.changed)
	for chunk := make([]byte, 1<<16); ; {
		n, err := t.device.Read(chunk)
		t.mu.Lock()
		t.raw.Write(chunk[:n])
		_, _ = t.screen.Write(chunk[:n])
		t.mu.Unlock()
		if err != nil {
			return
		}
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

// Screen returns the text on the screen.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return ansi.Strip(t.screen.Render())
}

// Raw returns all that the program has written.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

// Until waits for the screen to be so, and reports whether it came to be before the program or half a minute ended.
func (t *Terminal) Until(so func(screen string) bool) bool {
	for patience := time.After(30 * time.Second); !so(t.Screen()); {
		select {
		case _, open := <-t.changed:
			if !open {
				return so(t.Screen())
			}
		case <-patience:
			return false
		}
	}
	return true
}

// Shows is Until for a text.
func (t *Terminal) Shows(text string) bool {
	return t.Until(func(screen string) bool { return strings.Contains(screen, text) })
}

// Type sends keys.
func (t *Terminal) Type(keys string) { _, _ = t.device.WriteString(keys) }

// Resize changes the window's size.
func (t *Terminal) Resize(width, height int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(width, height)
	return pty.Setsize(t.device, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Quit presses Ctrl-C if the program is still there, and returns its exit code.
func (t *Terminal) Quit() int {
	t.Type("\x03")
	return t.Wait()
}

// Wait returns the exit code, once the program has ended. It is killed after half a minute.
func (t *Terminal) Wait() int {
	t.Until(func(string) bool { return false })
	defer time.AfterFunc(time.Second, func() { _ = t.cmd.Process.Kill() }).Stop()
	_ = t.cmd.Wait()
	_ = t.device.Close()
	return t.cmd.ProcessState.ExitCode()
}
