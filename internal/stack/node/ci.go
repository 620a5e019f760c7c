package node

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

func ci() stack.CI {
	return stack.CI{
		SetsUp: []string{
			"corepack", "npm ci", "npm install", "npm i", "npm config", "pnpm install", "pnpm i", "pnpm store",
			"pnpm config", "yarn install", "yarn --frozen-lockfile", "yarn --immutable", "yarn config", "yarn cache",
			"bun install", "bun ci", "npm add", "pnpm add", "yarn add",
			"deno install", "playwright install", "nci",
		},
		Builds: []string{"tsup", "tsdown", "unbuild", "rollup", "webpack", "esbuild", "vite build", "next build"},
		Lints: []string{
			"eslint", "oxlint", "xo", "standard", "prettier", "oxfmt", "biome", "dprint", "stylelint", "tsc", "tsgo",
			"vue-tsc", "svelte-check", "tsd", "tstyche", "attw", "publint", "knip", "deno lint", "deno fmt",
			"deno check", "next lint",
		},
		Tests: []string{
			"jest", "vitest", "mocha", "ava", "tap", "tape", "uvu", "karma", "cypress", "playwright", "node --test",
			"bun test", "deno test",
		},
		Publishes: []string{"changeset", "np", "pkg-pr-new", "gh-pages"},
		Launchers: []string{"npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "cross-env", "c8", "nyc"},
		Recipe:    recipe,
		Script:    script,
		Hooks: map[string]stack.Hook{
			"eslint":   {Command: "npx --no-install eslint", Language: "JavaScript"},
			"prettier": {Command: "npx --no-install prettier --check --ignore-unknown"},
		},
	}
}

// recipe returns the scripts of package.json that a package manager, or a runner for workspaces, is told to run.
func recipe(call stack.Call) (r stack.Recipe, known bool) {
	if call.Is("deno task") {
		return denoRecipe(call)
	}
	if !call.Is("npm", "pnpm", "yarn", "bun run", "turbo", "nx", "lerna", "run-[sp]", "npm-run-all*", "nr") {
		return r, false
	}
	call.Dir = call.Path(call.Value("--prefix", "--dir", "-C", "--cwd"))
	files := []string{path.Join(call.Dir, "package.json")}
	if spansWorkspace(call) {
		files = slices.DeleteFunc(call.Files.Paths(), func(file string) bool {
			return path.Base(file) != "package.json" || !task.Holds(call.Dir, file) || file == files[0]
		})
		call.Files.Load(files)
	}
	var names []string
	for _, operand := range append(call.Operands(), call.Value("-t", "--target", "--targets")) {
		names = append(names, strings.Split(operand, ",")...)
	}
	for _, file := range files {
		manifest, _ := parsePackageJSON(call.Files.Read(file))
		for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
			if !stack.MatchAny(name, names...) {
				continue
			}
			r.Name = cmp.Or(r.Name, name)
			for _, hook := range []string{"pre" + name, name, "post" + name} {
				if text := manifest.Scripts[hook]; text != "" {
					r.Scripts = append(r.Scripts, stack.Script{Dir: path.Dir(file), Text: text, Launch: withLocalBin})
				}
			}
		}
	}
	// Yarn and pnpm also start a package's program by its name.
	if operands := call.Operands(); r.Name == "" && call.Is("yarn", "pnpm") && len(operands) > 0 {
		command := stack.Call{Program: operands[0], Args: operands[1:]}
		if command.Is(slices.Concat(ci().Lints, ci().Builds, ci().Tests, ci().Publishes, []string{"turbo", "nx"})...) {
			return stack.Recipe{Scripts: []stack.Script{{Dir: call.Dir, Text: strings.Join(operands, " ")}}}, true
		}
	}
	return r, r.Name != ""
}

func script(p stack.Project, name string) string {
	if manifest, _ := parsePackageJSON(p.Read("package.json")); manifest.Scripts[name] == "" {
		return ""
	}
	if name == "test" {
		return findManager(p).test()
	}
	return findManager(p).name + " run " + proc.Quote(name)
}

func withLocalBin(command string) string {
	if stack.MatchAny(strings.Fields(command)[0], "npm", "npx", "pnpm", "yarn", "bun", "node") {
		return command
	}
	return `PATH="$PWD/node_modules/.bin:$PATH" ` + command
}

func spansWorkspace(call stack.Call) bool {
	return call.Is("turbo", "nx", "lerna", "* -r", "* --recursive", "* --filter*", "* -F", "* --workspace*", "* -ws",
		"npm -w", "yarn workspace*")
}

func packageName(p stack.Project) string {
	manifest, _ := parsePackageJSON(p.Read("package.json"))
	return manifest.Name
}

// testsMembers reports whether the test script of a workspace hands the work on to its members' own, or is the same
// bare runner, which finds their tests too.
func testsMembers(outer, inner stack.Project) bool {
	manifest, _ := parsePackageJSON(outer.Read("package.json"))
	calls, _ := proc.Calls(manifest.testScript())
	member, _ := parsePackageJSON(inner.Read("package.json"))
	if script := manifest.testScript(); script == member.testScript() && stack.MatchAny(script, "jest", "vitest*") {
		return isWorkspace(outer)
	}
	return isWorkspace(outer) && slices.ContainsFunc(calls, func(call proc.Call) bool {
		words := call.Words
		if len(words) > 1 && stack.MatchAny(words[1], "turbo", "nx", "lerna") {
			words = words[1:]
		}
		command := stack.Call{Program: path.Base(words[0]), Args: words[1:]}
		return spansWorkspace(command) && command.Is("* *test*")
	})
}
