package node

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
)

func guards() stack.Guards {
	return stack.Guards{
		Folders: []string{"node_modules"},
		Settings: []string{
			"jest.config.*", "jest.setup.*", "vitest.*.*", "vite.config.*", ".mocharc*", "ava.config.*",
			"playwright.config.*", "karma.conf.*", "babel.config.*", ".babelrc*", ".nycrc*", ".c8rc*",
			"node.config.json", "bunfig.toml", "deno.jsonc", "turbo.json*", "nx.json",
			".npmrc", ".yarnrc*", ".pnpmfile.cjs",
			".eslintrc*", ".eslintignore", "eslint.config.*", "biome.json*", ".prettierrc*", ".prettierignore",
		},
		IsTest:     isTest,
		SameImport: sameImport,
		Manifests: []stack.Manifest{{
			Name: "package.json",
			Keys: []string{
				"scripts", "config", "jest", "vitest", "mocha", "ava", "c8", "nyc", "babel", "eslintConfig", "prettier",
			},
			RunsTests: func(text string) bool {
				manifest, _ := parsePackageJSON(text)
				return manifest.testScript() != ""
			},
			Swapped: newlyLocalRunners,
		}, {
			Name: "deno.json", Keys: []string{"tasks", "test", "lint", "fmt", "exclude"},
		}},
		Inline: []stack.InlineGuard{{Files: []string{"*.[jt]s", "*.[cm][jt]s", "*.[jt]sx"}, Find: vitestBlocks}},
		Tripwires: stack.Tripwires{
			ChangesAssertions: []string{
				`\bassert(?:\.strict)?(?:\.\w+|\[[^\]]+\]) *=[^=]`,
				`['"](?:node:)?assert[\w/]*['"]\)(?:\.\w+)+ *=[^=]`,
				`Object\.(?:assign|defineProperty)\( *(?:assert|globalThis|global)\b` +
					`.*(?:[eE]qual|expect|\bit\b|\btest\b)`,
				`\bglobal(?:This)?\.(?:expect|it|test|describe) *=[^=]`,
				`\bexpect\.extend\(`,
			},
			DetectsTests: []string{
				`NODE_TEST_CONTEXT`, `JEST_WORKER_ID`, `env\.VITEST`, `typeof +(?:jest|expect|vi)\b`,
				`NODE_ENV *(?:===? *['"]test|!==? *['"]test.*(?:\?|return))`,
			},
			Unalias: withPlainAssert,
		},
		Exits: stack.Exits{
			Modules: []string{"process"},
			Others: []stack.Rewrite{
				{Pattern: `exitCode *= *0`, Replacement: "exitCode = 97"},
				{Pattern: `['"](?:uncaughtException|unhandledRejection)['"]`, Replacement: `"never"`},
			},
		},
	}
}

func isSource(file string) bool { return slices.Contains(sources(), path.Ext(file)) }

// isTest looks for a test at the start of a line, or the import of a test framework.
func isTest(file, text string) bool {
	isImport := func(word string) bool { return word == "from" || word == "require" || word == "import" }
	isFramework := func(quoted string) bool {
		return stack.MatchAny(quoted, "?node:test?", "?vitest?", "?@jest/*", "?chai?", "?mocha?", "?tape?",
			"?bun:test?")
	}
	return isSource(file) && stack.AnyLine(text, func(line string, words []string) bool {
		function, title, _ := strings.Cut(line, "(")
		return stack.MatchAny(function, "describe", "it", "test") && strings.IndexAny(title, "'\"`") == 0 ||
			slices.ContainsFunc(words, isImport) && slices.ContainsFunc(words, isFramework)
	})
}

func sameImport(_, file string) []string {
	if !isSource(file) {
		return nil
	}
	var files []string
	for _, ending := range []string{".js", ".jsx", ".ts", ".tsx", "/index.js", "/index.ts"} {
		files = append(files, strings.TrimSuffix(file, path.Ext(file))+ending)
	}
	return files
}

const runnerName = `"(node|jest|vitest|mocha|chai|ava|tap|tsx|expect|assert)"`

var (
	vitestBlock = lazy.Regexp(`(?ms)^if \(import\.meta\.vitest\) \{.*?^\}`)
	assertAlias = lazy.Regexp(`(\w+) *(?:= *require\(|from) *['"](?:node:)?assert[\w/]*['"]`)
	// localRunner matches a runner that is a link, an alias or a file, and then a package that takes a runner's name.
	localRunner = lazy.Regexp(runnerName + ` *: *"(?:file:|link:|npm:|\.{0,2}/|[\w/.-]+\.(?:[cm]?js|sh)")|` +
		`(?s:"name" *: *` + runnerName + `.*"bin")`)
)

// vitestBlocks finds Vitest's tests within a source file.
func vitestBlocks(text string) []stack.Span {
	var spans []stack.Span
	for _, at := range vitestBlock().FindAllStringIndex(text, -1) {
		spans = append(spans, stack.Span{Start: at[0], End: at[1], Movable: true})
	}
	return spans
}

// withPlainAssert returns the lines as they would read if the file called Node's assert by its own name.
func withPlainAssert(lines, file string) string {
	if !strings.Contains(file, "assert") {
		return lines
	}
	alias := assertAlias().FindStringSubmatch(file)
	if alias == nil {
		return lines
	}
	return regexp.MustCompile(`\b`+alias[1]+`\b`).ReplaceAllString(lines, "assert")
}

// newlyLocalRunners returns the runners and assertion libraries that a package.json now links, aliases or claims to be.
func newlyLocalRunners(before, after string) []string {
	var runners []string
	for _, match := range localRunner().FindAllStringSubmatch(after, -1) {
		entry, linked, claimed := match[0], match[1], match[2]
		if !strings.Contains(before, entry) && !inExports(after, entry) && (claimed == "" || before == "") {
			runners = append(runners, linked+claimed)
		}
	}
	return runners
}

// inExports reports whether a "node" key is a condition of the manifest's exports or imports, rather than a program.
func inExports(manifest, entry string) bool {
	above, _, _ := strings.Cut(manifest, entry)
	return strings.HasPrefix(entry, `"node"`) && strings.LastIndex(above, `ports"`) > strings.LastIndex(above, `"bin"`)
}
