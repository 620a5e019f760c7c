package actions

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/makefile"
	"temper/internal/lint/shell"
	"temper/internal/lint/yml"
)

var (
	expression = lazy.Regexp(`(?s)\$\{\{.*?\}\}`)
	// bringsFiles matches the commands and actions after which there may be files that the repository lacks.
	bringsFiles = lazy.Regexp(`\b(curl|wget|tar|unzip|cp|mv|ln|tee|rsync|gh|aws|gsutil)\s|>\s*[^\s&/"$]|` +
		`\bgit\s.*\b(clone|checkout|switch|submodule|pull|merge|rebase|restore|reset|worktree|apply|am)\b|` +
		`download|/cache|submodules`)
	scriptName = lazy.Regexp(`^[\w.-][\w./-]*\.(sh|bash|py|rb|pl)$|^(\./)?(\.github/)?scripts?/[\w./-]+$`)
)

// A runner follows the steps of one job, as far as the repository's files tell what they will find.
type runner struct {
	repository
	// elsewhere is true once the workspace holds anything but this repository at its top.
	elsewhere bool
	// fetched is true once a step may have brought in more files.
	fetched bool
}

func (r *runner) checkStep(step *yml.Node, dir, interpreter string) {
	uses := step.Text("uses")
	switch local := r.local(uses); {
	case local != "" && (!r.elsewhere || uses[0] == '$'):
		r.checkLocalAction(step, local, r.fetched && uses[0] != '$')
	case uses != "":
		r.checkKnownAction(step)
	}
	if strings.Contains(uses, "checkout") {
		r.elsewhere = r.elsewhere || len(step.Get("with").Given("repository path")) > 0
		r.fetched = r.fetched || len(step.Get("with").Given("ref submodules")) > 0
	}
	r.fetched = r.fetched || r.local(uses) != "" || bringsFiles().MatchString(uses+"\n"+step.Text("run"))
	if r.top == "" || r.elsewhere || step.True("continue-on-error") || strings.Contains(step.Text("if"), "hashFiles") {
		return
	}
	for _, input := range step.Entries("with") {
		if name := r.within(r.top, input.Value.Text()); strings.HasPrefix(uses, "actions/setup-") &&
			strings.HasSuffix(input.Key, "-version-file") {
			r.needFile(input.Line, name)
		}
	}
	script := expression().ReplaceAllLiteralString(step.Text("run"), "${expression}")
	if program, _, _ := strings.Cut(interpreter, " "); script == "" ||
		!slices.Contains([]string{"", "bash", "sh"}, program) {
		return
	}
	if parsed, err := shell.Parse(script); err == nil {
		first := step.At("run")
		if strings.HasSuffix(step.Text("run"), "\n") ||
			strings.Contains(r.lines[min(first, len(r.lines))-1], "run: |") {
			first++
		}
		r.follow(parsed.Stmts, r.within(r.top, dir), first)
	}
}

// within returns where a path leads from a folder, or "" if that is not known or not in the repository.
func (r *runner) within(dir, name string) string {
	joined := path.Join(dir, name)
	if dir == "" || path.IsAbs(name) || strings.ContainsAny(name, "$~*?\n") || name == "-" ||
		strings.HasPrefix(joined, "..") || r.top != "." && !strings.HasPrefix(joined+"/", r.top+"/") {
		return ""
	}
	return joined
}

// follow checks the commands that are sure to run, in a script that starts at a line. It returns the folder that
// they end in.
func (r *runner) follow(statements []*syntax.Stmt, dir string, first int) string {
	for _, statement := range statements {
		if dir == "" {
			break
		}
		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			dir = r.checkCommand(wordsOf(command), dir, first+int(command.Pos().Line())-1)
		case *syntax.Subshell:
			r.follow(command.Stmts, dir, first)
		case *syntax.BinaryCmd:
			if command.Op != syntax.OrStmt && !isTest(command.X) {
				dir = r.follow([]*syntax.Stmt{command.X, command.Y}, dir, first)
			} else if moves(statement) {
				dir = ""
			}
		default:
			if moves(statement) {
				dir = ""
			}
		}
	}
	return dir
}

// wordsOf returns a command's words, with $ for each that the shell works out.
func wordsOf(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = "$"
		if text := arg.Lit(); text != "" {
			words[i] = text
		}
	}
	return words
}

func calls(statement *syntax.Stmt, programs ...string) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			found = found || slices.Contains(programs, call.Args[0].Lit())
		}
		return !found
	})
	return found
}

func moves(statement *syntax.Stmt) bool { return calls(statement, "cd", "pushd", "popd") }

// isTest reports whether a command is one whose failure only means that the next is left out.
func isTest(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	_, isClause := statement.Cmd.(*syntax.TestClause)
	return isClause || isCall && len(call.Args) > 0 && slices.Contains([]string{"[", "test"}, call.Args[0].Lit())
}

// checkCommand returns the folder that the next command runs in.
func (r *runner) checkCommand(words []string, dir string, line int) string {
	if len(words) == 0 {
		return dir
	}
	switch program, args := words[0], words[1:]; program {
	case "cd", "pushd", "popd":
		if len(args) != 1 {
			return ""
		}
		return r.within(dir, args[0])
	case "make":
		r.checkMake(args, dir, line)
	case "npm", "pnpm", "yarn", "bun":
		r.checkPackageScript(program, args, dir, line)
	case "bash", "sh", "source", ".", "python", "python3", "ruby", "perl", "node":
		if len(args) > 0 && args[0][0] != '-' && scriptName().MatchString(args[0]) &&
			!strings.Contains(args[0], "/bin/") {
			r.needFile(line, r.within(dir, args[0]))
		}
	default:
		if strings.Contains(program, "/") && scriptName().MatchString(program) {
			r.needFile(line, r.within(dir, program))
		}
	}
	return dir
}

func (r *runner) needFile(line int, name string) {
	if name != "" && !r.fetched && !r.Exists(name) {
		r.WarnBroken(line, "undefined", "the repository has no file "+r.shown(name), "add it, or mend the path")
	}
}

// shown returns a path from the repository's top.
func (r *runner) shown(name string) string { return strings.TrimPrefix(name, r.top+"/") }

func (r *runner) checkMake(args []string, dir string, line int) {
	var goals []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-C" && i+1 < len(args):
			i++
			dir = r.within(dir, args[i])
		case strings.HasPrefix(arg, "-j"), arg == "-s", arg == "-k", arg == "-B", strings.Trim(arg, "0123456789") == "":
		case arg[0] == '-':
			return
		case !strings.ContainsAny(arg, "=$./"):
			goals = append(goals, arg)
		}
	}
	if dir == "" {
		return
	}
	known := makefile.GoalsIn(r.File, dir)
	for _, goal := range goals {
		if !known.MayHave(goal) && !r.Exists(path.Join(dir, goal+".c")) {
			r.WarnBroken(line, "undefined", fmt.Sprintf("%s has no target %q", r.shown(path.Join(dir, "Makefile")),
				goal), r.Suggest(goal, known.Names(), "add the target, or name one that it has"))
		}
	}
}

func (r *runner) checkPackageScript(program string, args []string, dir string, line int) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	// An option may choose another package, or let the script be missing.
	if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return arg[0] == '-' || arg == "$" }) {
		return
	}
	name, isRun := args[0], len(args) > 1 && (args[0] == "run" || args[0] == "run-script")
	if isRun {
		name = args[1]
	}
	switch {
	case program == "npm" && name == "ci" && !isRun:
		r.checkLockFile(dir, line)
		return
	// Yarn and Bun also run packages' programs, none of which has a colon.
	case program == "npm" && (isRun || name == "test"), program == "pnpm" && isRun,
		program != "npm" && strings.Contains(name, ":"):
	default:
		return
	}
	manifest := path.Join(dir, "package.json")
	type contents struct {
		Scripts    map[string]string
		Workspaces json.RawMessage
	}
	read := lint.Shared(r.File, "scripts "+manifest, func() *contents {
		var c contents
		if file := r.Neighbour(manifest); file == nil || json.Unmarshal([]byte(file.Text), &c) != nil {
			return nil
		}
		return &c
	})
	// In a workspace, Yarn looks for a name with a colon in every package.
	if read == nil || program == "yarn" && (dir != r.top || read.Workspaces != nil) || strings.Contains(name, "/") {
		return
	}
	if _, known := read.Scripts[name]; !known && name != "start" && name != "env" {
		r.WarnBroken(line, "undefined", fmt.Sprintf("%s has no script %q", r.shown(manifest), name),
			r.Suggest(name, maps.Keys(read.Scripts), "add the script, or name one that it has"))
	}
}

// checkLockFile reports npm ci in a package that another manager keeps.
func (r *runner) checkLockFile(dir string, line int) {
	has := func(name string) bool { return r.Exists(path.Join(dir, name)) }
	others := []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}
	if at := slices.IndexFunc(others, has); at >= 0 && !has("package-lock.json") && !has("npm-shrinkwrap.json") {
		r.WarnBroken(line, "undefined", "npm ci needs a package-lock.json, and there is only "+others[at],
			"install with the package manager that wrote it")
	}
}
