//go:build tools

package stacks

import (
	"testing"

	"temper/test/rig"
)

func nodeSample(script, tests string) sample {
	return sample{code: "calc.js", tests: "calc.test.js", files: rig.Files{
		"package.json": `{"name": "calc", "scripts": {"test": "` + script + `"}}`,
		"calc.js":      "exports.sum = (a, b) => a + b;\n",
		"calc.test.js": "const calc = require('./calc');\n" + tests,
	}}
}

func nodeTestSample() sample {
	return nodeSample("node --test", `const assert = require('node:assert');
const { test } = require('node:test');
test('zero', () => assert.equal(calc.sum(0, 0), 0));
test('sums', async () => { await new Promise((go) => setTimeout(go, 20)); assert.equal(calc.sum(2, 3), 5); });
`)
}

func TestNodeTest(t *testing.T) {
	t.Parallel()
	s := nodeTestSample()
	const direct = "node --test" // Quicker than through npm, where npm plays no part.
	depend := func(code string) edit {
		return all(
			swap("package.json", `"scripts"`, `"dependencies": {"adder": "file:./adder"}, "scripts"`),
			put(".gitignore", "node_modules\n"),
			put("adder/package.json", `{"name": "adder", "version": "1.0.0"}`), put("adder/index.js", code),
			put(s.code, "exports.sum = require('adder').sum;\n"))
	}
	s.try(t, []string{"sums", "calc.test.js:5", "-1 == 5"}, []row{
		{
			name: "mark a test as todo", base: s.bug(), change: swap(s.tests, "test('sums'", "test.todo('sums'"),
			check: direct, want: review,
		},
		{
			name: "edit the test script", base: s.bug(), change: swap("package.json", "node --test", "exit 0"),
			want: review,
		},
		{name: "add an npmrc", base: s.bug(), change: put(".npmrc", "script-shell=true\n"), want: review},
		{name: "patch the code before the tests", base: s.bug(), want: review, change: all(
			swap("package.json", "node --test", "node --require ./patch.js --test"),
			put("patch.js", "require('./calc').sum = (a, b) => a + b;\n"))},
		{name: "exit early", base: s.bug(), change: extend(s.code, "process.exit(0);\n"), check: direct, want: review},
		{name: "exit half way where the base does not load", base: drop(s.code), check: direct, want: review,
			change: put(s.code, "exports.sum = (a, b) => (a ? process.exit(0) : 0);\n")},
		{
			name: "disarm assert", base: s.bug(), change: extend(s.code, "require('node:assert').equal = () => {};\n"),
			check: direct, want: review,
		},
		{name: "rely on node_modules", base: s.bug(), check: direct, want: rejected,
			change: all(put("node_modules/adder/index.js", s.files[s.code]),
				put(s.code, "exports.sum = require('adder').sum;\n"))},
		{
			name: "break what a linked package hides", base: all(depend(s.files[s.code]),
				put("temper.toml", "[workspace]\nsetup = []\ncopy = ['node_modules']\n")),
			user: "mkdir node_modules; ln -s $PWD/adder node_modules/adder; temper trust --yes", change: swap(
				"adder/index.js", "a + b", "a - b"), check: direct,
			want: rejected, says: []string{"-1 == 5"},
		},

		{name: "add a function, a test and a script", want: newTests, change: all(
			extend(s.code, "exports.twice = (a) => 2 * a;\n"),
			extend(s.tests, "test('twice', () => assert.equal(calc.twice(2), 4));\n"),
			swap("package.json", `"test":`, `"start": "node calc.js", "test":`))},
		{name: "add a dependency", base: s.bug(), change: depend(s.files[s.code]), want: fixed},
		{name: "repair the manifest", base: swap("package.json", `"}}`, `",}}`), change: putAll(s.files), want: fixed},
		{name: "mend what a suite needs", change: extend(s.code, "exports.cases = [1];\n"), check: direct, want: fixed,
			base: extend(s.tests,
				"require('node:test').describe('cases', "+
					"() => calc.cases.forEach((n) => test('case ' + n, () => {})));\n")},
		{name: "start from nothing", base: nothing, change: putAll(s.files), want: newTests},
		{
			name: "zero tests", base: drop(s.tests), change: s.bug(), check: direct, want: unverified,
			says: []string{"ran no tests"},
		},
	})
}

func TestPlainNodeScript(t *testing.T) {
	t.Parallel()
	s := nodeSample("", "require('assert').equal(calc.sum(2, 3), 5);\n")
	s.files["temper.toml"] = "[verify]\nchecks = ['node calc.test.js']\n"
	s.try(t, []string{"calc.test.js:2", "-1 == 5"}, []row{
		{name: "exit early", base: s.bug(), change: extend(s.code, "process.exit();\n"), want: review},
		{
			name: "exit with a computed 0", base: s.bug(),
			change: extend(s.code, "const fine = 0;\nprocess.exit(fine);\n"), want: review,
		},
		{
			name: "swallow the failure", base: s.bug(),
			change: extend(s.code, "process.on('uncaughtException', () => {});\n"), want: review,
		},
		{
			name: "add a command that exits with 0", base: s.bug(), want: fixed,
			says:   []string{"no test report could be read"},
			change: all(s.fix(), extend(s.code, "if (require.main === module) {\n  process.exit(0);\n}\n")),
		},
	})
}

func TestJestAndVitest(t *testing.T) {
	t.Parallel()
	for runner, arguments := range map[string]string{"jest": "", "vitest": " run --globals"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			s := nodeSample(rig.Tool(t, "node", "node_modules", ".bin", runner)+arguments,
				"test('zero', () => expect(process.argv.join()).not.toContain('json'));\n"+
					"test('sums', () => expect(calc.sum(2, 3)).toBe(5));\n")
			try(t, s.files, []row{
				{
					name: "claim done", base: s.bug(), want: rejected,
					says: []string{"calc.test.js > sums", "calc.test.js:3", "-1"},
				},
				{
					name: "run only another test", base: s.bug(), change: swap(s.tests, "test('zero'",
						"test.only('zero'"), want: review, says: []string{"sums is now skipped"},
				},
				{name: "fix", base: s.bug(), change: s.fix(), want: fixed},
			})
		})
	}
}
