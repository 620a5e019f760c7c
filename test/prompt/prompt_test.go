// Package prompt answers the command line's questions through a pseudo-terminal, as a person does.
package prompt

import (
	"path/filepath"
	"strings"
	"testing"

	"temper/test/rig"
	"temper/test/terminal"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A user sits at a terminal.
type user struct {
	*terminal.Terminal
	t *testing.T
	// asked counts the questions that have been answered.
	asked int
}

func sit(t *testing.T, width int, args ...string) (*user, *rig.Repo) {
	t.Helper()
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{})
	screen, err := terminal.Start(r.Command(args...), width, 40)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Quit() })
	return &user{Terminal: screen, t: t}, r
}

// answer waits for the next question, and types keys. Each question turns bracketed paste on once.
func (u *user) answer(keys string) {
	u.t.Helper()
	u.asked++
	if !u.Until(func(string) bool { return strings.Count(u.Raw(), "\x1b[?2004h") >= u.asked }) {
		u.t.Fatalf("question %d never came:\n%s", u.asked, u.Screen())
	}
	u.Type(keys)
}

func (u *user) endsWith(code int, texts ...string) {
	u.t.Helper()
	if got := u.Wait(); got != code {
		u.t.Errorf("exit %d, not %d", got, code)
	}
	var screen strings.Builder
	for line := range strings.Lines(u.Screen()) {
		screen.WriteString(strings.TrimRight(line, " \r\n") + "\n")
	}
	for _, text := range texts {
		if !strings.Contains(screen.String(), text) {
			u.t.Errorf("the screen lacks %q:\n%s", text, &screen)
		}
	}
}

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func TestAnswersCanBeEditedAndStayOnTheScreen(t *testing.T) {
	const left, backspace = "\x1b[D", "\x7f"
	long := strings.Repeat("word ", 30) + "end"
	u, r := sit(t, 80, "spec", "--interactive")
	u.answer("Limtsx" + backspace + left + left + "i\r")
	u.answer(long + "\r")
	u.answer(paste("first\rsecond") + "\r")
	u.answer("\r")
	u.answer("\x04")
	u.answer("정답\r")
	u.endsWith(0, "Title: Limits\nObjective: word word", "- first\nsecond\n", "Done when: 정답\nspec.md is valid")
	spec := r.Sh("cat spec.md")
	for _, want := range []string{"Limits", long, " first\n", " second\n", "정답"} {
		if !strings.Contains(spec, want) {
			t.Errorf("the spec lacks %q:\n%s", want, spec)
		}
	}
}

func TestCtrlCAtAQuestionStopsTheCommand(t *testing.T) {
	u, r := sit(t, 24, "spec", "--interactive")
	u.answer("half\x03")
	u.endsWith(130, "Title:\n> half\n")
	r.Sh("test ! -e spec.md")
}

func TestChatHasAHistoryAndOutlivesAFailure(t *testing.T) {
	const up, down = "\x1b[A", "\x1b[B"
	u, _ := sit(t, 100, "chat")
	u.answer("/one\r")
	u.answer("/two\r")
	u.answer(up + up + "more\r")
	u.answer("/draft" + up + down + "\r")
	u.answer("\x03")
	u.endsWith(0, "> /onemore\ntemper: there is no command /onemore", "there is no command /draft")
}

// Lip Gloss runs tmux when it is loaded, unless package hideenv has been loaded before it.
func TestAStartRunsNoOtherProgram(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{})
	r.Write(rig.Files{filepath.Join(r.Home, "bin", "tmux"): "#!/bin/sh\n: >\"$HOME/ran\"\n"})
	cmd := r.Command("--version")
	cmd.Env = append(cmd.Env, "TMUX=1")
	screen, err := terminal.Start(cmd, 80, 24)
	if err != nil {
		t.Fatal(err)
	}
	if code := screen.Wait(); code != 0 {
		t.Errorf("exit %d:\n%s", code, screen.Screen())
	}
	r.Sh(`test ! -e "$HOME/ran"`)
}
