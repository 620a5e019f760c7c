package python

import (
	_ "embed"
	"os"
	"path"
	"path/filepath"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
)

//go:embed overlay.py
var overlayScript string

//go:embed overlay_hook.py
var overlayHook string

const overlayName = "a Python environment of its own"

// venvFile is in every virtualenv.
const venvFile = "pyvenv.cfg"

func overlay() *stack.Overlay {
	return &stack.Overlay{
		Name:     overlayName,
		Dir:      "python/venv",
		Variable: "VIRTUAL_ENV",
		Programs: []string{"python", "python3"},
		Tools:    []string{"pytest", "ruff", "mypy", "black", "flake8", "pylint", "pyright", "coverage", "tox", "nox"},
		Find:     findInterpreter,
		Create:   createOverlay,
	}
}

// findInterpreter returns that of the user's virtualenv, or else the one on PATH.
func findInterpreter(p stack.Project, commands []string) (stack.Interpreter, bool) {
	var words []string
	for _, command := range commands {
		calls, _ := proc.Calls(command)
		for _, call := range calls {
			words = append(words, call.Words...)
		}
	}
	used := p.Has(manifests()...) || len(p.Matching([]string{"."}, "*.py")) > 0 ||
		stack.AnyFile(words, "python*", "pytest", "pip", "pip3")
	if !used {
		return stack.Interpreter{}, false
	}
	venv := findVenv(p, words)
	program, found := filepath.Join(venv, "bin", "python"), venv != ""
	for _, name := range []string{"python3", "python"} {
		if !found {
			program, found = p.Env.LookPath(name)
		}
	}
	if p.InContainer {
		return stack.Interpreter{Program: "python3", Environment: venv}, found
	}
	bin := filepath.Dir(program)
	packages, _ := filepath.Glob(filepath.Join(bin, "..", "lib", "python*", "*-packages"))
	return stack.Interpreter{Program: program, Environment: venv, PackageDirs: append(packages, bin)}, found
}

// findVenv returns the virtualenv that a word of a command names, else the project's, else the active one, else "".
func findVenv(p stack.Project, words []string) string {
	dir := filepath.Join(p.Home, p.Dir)
	var venvs []string
	for _, word := range words {
		if venv, inBin := strings.CutSuffix(path.Dir(word), "/bin"); inBin && path.IsAbs(venv) {
			venvs = append(venvs, venv)
		} else if inBin {
			venvs = append(venvs, filepath.Join(dir, venv))
		}
	}
	venvs = append(venvs,
		filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"), filepath.Join(p.Home, ".venv"), p.Env["VIRTUAL_ENV"])
	for _, venv := range venvs {
		if _, err := os.Stat(filepath.Join(venv, venvFile)); err == nil && venv != "" {
			return venv
		}
	}
	return ""
}

func createOverlay(p stack.Project, user stack.Interpreter, dir, checkout string, install bool) stack.Step {
	mode := "bare"
	if install {
		mode = "install"
	}
	words := []string{user.Program, "-", dir, p.Home, checkout, mode, overlayHook}
	for i, word := range words {
		words[i] = proc.Quote(word)
	}
	// PYTHONSAFEPATH keeps a module of the project from standing in for one that the script imports.
	script := "PYTHONSAFEPATH=1 " + strings.Join(words, " ")
	return stack.Step{Name: overlayName, Script: script, Stdin: overlayScript, Dir: p.Dir}
}
