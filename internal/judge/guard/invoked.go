package guard

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/stack"
)

// invoked is what the checks' command lines, and the scripts behind them, run.
type invoked struct {
	// direct are the files that a check, or a script of its build tool, runs for their exit code.
	direct map[string]bool
	// indirect are those run for their output, or by another script. Often that is the code under test.
	indirect map[string]bool
	// sourced are those that a shell script reads into itself.
	sourced map[string]bool
	// steering has the patterns for the files that steer the programs that are called, such as makefiles.
	steering map[string]bool
}

func (in invoked) names(file string) bool {
	return in.direct[file] || in.indirect[file] || in.sourced[file]
}

func (in invoked) isGuard(file, text string) bool {
	base := strings.ToLower(path.Base(file))
	switch {
	case in.direct[file] || in.direct[path.Dir(file)+"/*"+path.Ext(file)]:
		return true
	case in.indirect[file] || in.sourced[file]:
		words := strings.FieldsFunc(base, func(r rune) bool { return !unicode.IsLetter(r) })
		isTestWord := func(word string) bool {
			return stack.MatchAny(word,
				"test*", "*tests", "selftest", "check", "checks", "checker", "verify", "assert*", "lint", "ci")
		}
		return strings.Contains(text, "assert") || slices.ContainsFunc(words, isTestWord)
	default:
		return stack.MatchAny(base, slices.Collect(maps.Keys(in.steering))...)
	}
}

// A tracer follows the checks through one tree.
type tracer struct {
	invoked
	stacks   stack.Stacks
	files    *git.Files
	followed map[string]bool
}

// trace follows the checks through the scripts of each tree.
func trace(stacks stack.Stacks, dir string, checks []string, trees ...*git.Files) invoked {
	in := invoked{
		direct: map[string]bool{}, indirect: map[string]bool{}, sourced: map[string]bool{}, steering: map[string]bool{},
	}
	for _, files := range trees {
		t := tracer{invoked: in, stacks: stacks, files: files, followed: map[string]bool{}}
		for _, check := range checks {
			t.script(dir, check, true)
		}
	}
	return in
}

func (t tracer) script(dir, text string, direct bool) {
	key := fmt.Sprint(direct, dir, "\x00", text)
	if t.followed[key] {
		return
	}
	t.followed[key] = true
	// What does not parse is not a shell script, and runs nothing that could be followed.
	calls, _ := proc.Calls(text)
	for _, call := range calls {
		words := t.stacks.Launched(call.Words)
		next := stack.Call{Files: t.files, Dir: dir, Program: path.Base(words[0]), Args: words[1:]}
		if words[0] == "cd" && len(words) > 1 {
			dir = next.Path(words[1])
			continue
		}
		t.call(next, words[0], direct && !call.Consumed)
	}
}

// call follows one command. spelled is its program as the script has it, with any folder.
func (t tracer) call(call stack.Call, spelled string, direct bool) {
	for _, pattern := range t.stacks.ProgramFiles(call.Program) {
		t.steering[pattern] = true
	}
	callees, known := t.stacks.Follow(call)
	switch operands := call.Operands(); {
	case known:
		t.follow(call.Dir, callees, direct)
	case len(operands) > 0 && (spelled == "." || call.Program == "source"):
		t.sourced[call.Path(operands[0])] = true
	case isShell(call.Program) || t.stacks.IsInterpreter(call.Program):
		t.interpreter(call, direct)
	case call.Program == "diff" || call.Program == "cmp":
		// Where one side is output, the other is what is expected.
		files := slices.DeleteFunc(operands, func(word string) bool { return !t.files.Stat(call.Path(word)).IsFile() })
		if len(files) == 1 {
			t.direct[call.Path(files[0])] = true
		}
	case strings.Contains(spelled, "/"):
		t.run(call.Dir, call.Path(spelled), direct)
	}
}

func (t tracer) follow(dir string, callees stack.Callees, direct bool) {
	for _, file := range callees.Guards {
		t.direct[file] = true
	}
	for _, file := range callees.Runs {
		t.run(dir, file, direct)
	}
	for _, script := range callees.Scripts {
		t.script(script.Dir, script.Text, script.Direct)
	}
}

// interpreter follows the arguments up to the script. Those after it are the script's own.
func (t tracer) interpreter(call stack.Call, direct bool) {
	run := func(word string) { t.run(call.Dir, call.Path(word), direct) }
	// These options take a value, which may be a file that is loaded before the script.
	withValue := []string{"-r", "--require", "--import", "--loader", "-W", "-X", "-o", "-[a-z]*o"}
	for i, word := range call.Args {
		switch flag := call.Args[max(i-1, 0)]; {
		case i > 0 && stack.MatchAny(flag, withValue...):
			run(word)
		case strings.HasPrefix(word, "--require=") || strings.HasPrefix(word, "--import="):
			run(word[strings.IndexByte(word, '=')+1:])
		case strings.HasPrefix(word, "-") || word == "run":
		case isShell(call.Program) && stack.MatchAny(flag, "-c", "-[a-z]*c"):
			t.script(call.Dir, word, direct)
			return
		case flag == "-m":
			for _, file := range t.stacks.ModuleFiles(word) {
				run(file)
			}
			return
		default:
			run(word)
			return
		}
	}
}

// run notes a file that is run in dir, and follows it if it is a shell script that tests.
func (t tracer) run(dir, file string, direct bool) {
	t.direct[file], t.indirect[file] = t.direct[file] || direct, true
	if !t.files.Stat(file).IsFile() || t.stacks.IsSource(file) && !isShellScript(file) {
		return
	}
	if text := t.files.Read(file); t.isGuard(file, text) {
		t.script(dir, text, false)
	}
}

func isShell(program string) bool { return stack.MatchAny(program, "sh", "bash", "dash", "zsh") }

func isShellScript(file string) bool { return stack.MatchAny(path.Ext(file), ".sh", ".bash") }
