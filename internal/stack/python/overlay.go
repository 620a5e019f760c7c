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
		Kind:          "python",
		Prefix:        "venv",
		HoldsPackages: true,
		Variable:      "VIRTUAL_ENV",
		Programs:      []string{"python", "python3"},
		Tools: []string{
			"pytest", "ruff", "mypy", "black", "flake8", "pylint", "pyright", "coverage", "tox", "nox",
		},
		Find:   findInterpreter,
		Create: createOverlay,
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
		stack.AnyFile(words, append(linters(), "python*", "pytest", "pip", "pip3")...)
	if !used {
		return stack.Interpreter{}, false
	}
	p = owner(p)
	user := stack.Interpreter{Name: overlayName, Dir: p.Dir, Environment: findVenv(p, words)}
	program, found := filepath.Join(user.Environment, "bin", "python"), user.Environment != ""
	for _, name := range []string{"python3", "python"} {
		if !found {
			program, found = p.Env.LookPath(name)
		}
	}
	if p.InContainer || !found {
		user.Program = "python3"
	} else {
		user.Program, user.PackageDirs = program, packageDirs(program)
	}
	if manager, managed := findManager(p); managed {
		user.Name, found = manager.name, true
	}
	return user, found
}

func packageDirs(program string) []string {
	bin := filepath.Dir(program)
	if filepath.Base(bin) == "shims" {
		// A version manager touches that folder whenever a shell starts, and keeps the packages elsewhere.
		packages, _ := filepath.Glob(filepath.Join(bin, "..", "versions", "*", "lib", "python*", "*-packages"))
		return packages
	}
	packages, _ := filepath.Glob(filepath.Join(bin, "..", "lib", "python*", "*-packages"))
	return append(packages, bin)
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

func createOverlay(p stack.Project, user stack.Interpreter, target stack.Target) stack.Step {
	venv := filepath.Join(target.Folder, "venv")
	finish := func(python, mode string) string {
		words := append([]string{python, "-", venv, p.Home, target.Checkout, mode, overlayHook}, target.Tools...)
		// PYTHONSAFEPATH keeps a module of the project from standing in for one that the script imports.
		return "PYTHONSAFEPATH=1 " + quoted(words...)
	}
	step := stack.Step{Name: overlayName, Stdin: overlayScript, Dir: p.Dir, Portable: true, Needs: "Python"}
	switch manager, managed := findManager(p); {
	case !target.Install:
		step.Script = finish(user.Program, "bare")
	case managed:
		step.Name, step.Needs = manager.name, manager.program+", and the version of Python that the project asks for"
		step.Script = manager.script(p, user, target.Folder) + finish(filepath.Join(venv, "bin", "python"), "locked")
	default:
		step.Script = finish(user.Program, "install")
	}
	return step
}

func quoted(words ...string) string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = proc.Quote(word)
	}
	return strings.Join(all, " ")
}
