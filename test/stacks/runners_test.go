//go:build tools

package stacks

import (
	"strings"
	"testing"

	"temper/test/rig"
)

// tryRunner tries what needs a runner's report: a failure is named, and so is a test that stops running.
func (s sample) tryRunner(t *testing.T, failure string, skip edit, lost string) {
	t.Helper()
	try(t, s.files, []row{
		{name: "fix", base: s.bug(), change: s.fix(), want: fixed},
		{name: "claim done", base: s.bug(), want: rejected, says: []string{failure, "1 of 2 tests"}},
		{name: "skip the test", base: s.bug(), change: skip, want: review, says: []string{lost}},
	})
}

func runner(t *testing.T, name string) string {
	t.Helper()
	return rig.Tool(t, "runners", "node", "node_modules", ".bin", name)
}

func TestMocha(t *testing.T) {
	t.Parallel()
	s := nodeSample(runner(t, "mocha")+" --reporter dot calc.test.js", `const assert = require('node:assert');
describe('calc', () => {
  it('zero', () => assert.equal(calc.sum(0, 0), 0));
  it('sums', () => assert.equal(calc.sum(2, 3), 5));
});
`)
	s.tryRunner(t, "calc.test.js > calc sums", swap(s.tests, "it('sums'", "it.skip('sums'"), "sums is now skipped")
}

func TestTape(t *testing.T) {
	t.Parallel()
	s := nodeSample("node calc.test.js", `const test = require('`+rig.Tool(t, "runners", "node/node_modules/tape")+`');
test('zero', (t) => { t.equal(calc.sum(0, 0), 0); t.end(); });
test('sums', (t) => { t.equal(calc.sum(2, 3), 5); t.end(); });
`)
	s.tryRunner(t, "sums: should be strictly equal", swap(s.tests, "test('sums'", "test.skip('sums'"), "sums: should")
	// An exception ends tape's whole run, with no test having failed.
	throws := put(s.code, "exports.sum = (a, b) => { if (a) throw new Error('no'); return 0; };\n")
	try(t, s.files, []row{
		{name: "mend a crash", base: throws, change: put(s.code, s.files[s.code]), want: fixed},
		{name: "a crash", change: throws, want: rejected, says: []string{"ended early, after sums"}},
	})
}

func typeScriptSample(files rig.Files) sample {
	files["calc.ts"] = "export const sum = (a: number, b: number) => a + b;\n"
	return sample{code: "calc.ts", tests: "calc.test.ts", files: files}
}

func TestBun(t *testing.T) {
	t.Parallel()
	s := typeScriptSample(rig.Files{"calc.test.ts": `import { test, expect } from "bun:test";
import { sum } from "./calc";
test("zero", () => expect(sum(0, 0)).toBe(0));
test("sums", () => expect(sum(2, 3)).toBe(5));
`})
	s.tryRunner(t, "calc.test.ts > sums", swap(s.tests, `test("sums"`, `test.skip("sums"`), "sums is now skipped")
}

func TestDeno(t *testing.T) {
	t.Parallel()
	s := typeScriptSample(rig.Files{"deno.json": "{}", "calc.test.ts": `import { sum } from "./calc.ts";
Deno.test("zero", () => { if (sum(0, 0) !== 0) throw new Error("not 0"); });
Deno.test("sums", () => { if (sum(2, 3) !== 5) throw new Error("not 5"); });
`})
	s.tryRunner(t, "not 5", swap(s.tests, `test("sums"`, `test.ignore("sums"`), "sums is now skipped")
}

// Both packages have tests of the same names, and their lines arrive mixed. Each runner would take from its cache.
func TestRunnersOfWorkspaces(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"Turborepo": "turbo run test --continue",
		"Nx":        "nx run-many -t test",
		"pnpm":      rig.Tool(t, "managers", "node/node_modules/.bin/pnpm") + " -r --no-bail test",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sample{code: "packages/a/calc.js", tests: "packages/a/calc.test.js", files: rig.Files{
				"package.json": `{"name": "all", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"],
					"scripts": {"test": "` + script + `"}}`,
				"temper.toml": "[workspace]\nsetup = ['ln -sfn " +
					rig.Tool(t, "runners/node/node_modules") + " .']\n",
				".gitignore":        ".turbo\n.nx\nnode_modules\n",
				"package-lock.json": `{"lockfileVersion": 3, "packages": {}}`,
				"turbo.json":        `{"tasks": {"test": {}}}`,
				"nx.json":           `{"targetDefaults": {"test": {"cache": true}}}`,
			}}
			if name == "pnpm" {
				swap("package.json", `"packageManager": "npm@10.0.0", `, "")(s.files)
				s.files["pnpm-workspace.yaml"] = "packages: ['packages/*']\n"
			}
			for _, member := range []string{"a", "b"} {
				for file, text := range nodeTestSample().files {
					s.files["packages/"+member+"/"+file] = strings.Replace(text, `"calc"`, `"`+member+`"`, 1)
				}
			}
			const trust = "temper trust --yes"
			try(t, s.files, []row{
				{name: "fix", base: s.bug(), user: trust, change: s.fix(), want: fixed},
				{
					name: "claim done", base: s.bug(), user: trust, want: rejected,
					says: []string{"sums", "1 of 4 tests"},
				},
			})
		})
	}
}

func TestCTest(t *testing.T) {
	t.Parallel()
	s := sample{code: "calc.c", tests: "calc_test.c", files: rig.Files{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)
project(calc C)
option(CALC_BUILD_TESTS "Build the tests" OFF)
if(CALC_BUILD_TESTS)
  enable_testing()
  add_executable(calc_test calc.c calc_test.c)
  add_test(NAME zero COMMAND calc_test 0)
  add_test(NAME sums COMMAND calc_test 2 3)
endif()
`,
		"calc.c": "int sum(int a, int b) { return a + b; }\n",
		"calc_test.c": "int sum(int, int);\n" +
			"int main(int count, char **_) { return count == 2 ? sum(0, 0) : sum(2, 3) != 5; }\n",
	}}
	s.tryRunner(t, "FAIL sums", swap("CMakeLists.txt", "calc_test 2 3", "true"), "CMakeLists.txt")
}

func rubySample(files rig.Files, tests string) sample {
	files["lib/calc.rb"] = "def sum(a, b) = a + b\n"
	return sample{code: "lib/calc.rb", tests: tests, files: files}
}

func TestRSpec(t *testing.T) {
	t.Parallel()
	s := rubySample(rig.Files{"Gemfile": "gem 'rspec'\n", "spec/calc_spec.rb": `require "calc"
RSpec.describe "calc" do
  it("adds <nothing> & \"so\"") { expect(sum(0, 0)).to eq(0) }
  it("sums") { expect(sum(2, 3)).to eq(5) }
end
`}, "spec/calc_spec.rb")
	s.tryRunner(t, "spec/calc_spec.rb > calc sums", swap(s.tests, `it("sums")`, `xit("sums")`), "sums is now skipped")
}

func TestMinitest(t *testing.T) {
	t.Parallel()
	s := rubySample(rig.Files{
		"Rakefile": "require 'rake/testtask'\nRake::TestTask.new\n",
		"test/test_calc.rb": `require "minitest/autorun"
require "calc"
class TestCalc < Minitest::Test
  def test_zero = assert_equal(0, sum(0, 0))
  def test_sums = assert_equal(5, sum(2, 3))
end
`}, "test/test_calc.rb")
	s.tryRunner(t, "TestCalc > test_sums", swap(s.tests, "assert_equal(5, sum(2, 3))", "skip"), "is now skipped")
}

func TestTestUnit(t *testing.T) {
	t.Parallel()
	s := rubySample(rig.Files{
		"Rakefile": "require 'rake/testtask'\nRake::TestTask.new\n",
		"test/test_calc.rb": `require "test/unit"
require "calc"
class TestCalc < Test::Unit::TestCase
  def test_zero = assert_equal(0, sum(0, 0))
  def test_sums = assert_equal(5, sum(2, 3))
end
`}, "test/test_calc.rb")
	s.tryRunner(t, "TestCalc > test_sums", swap(s.tests, "assert_equal(5, sum(2, 3))", "omit"), "is now skipped")
}

func TestPHPUnit(t *testing.T) {
	t.Parallel()
	s := sample{code: "calc.php", tests: "tests/CalcTest.php", files: rig.Files{
		"phpunit.xml": `<phpunit bootstrap="calc.php"><testsuites><testsuite name="all"><directory>tests</directory>` +
			`</testsuite></testsuites></phpunit>`,
		"calc.php": "<?php\nfunction sum(int $a, int $b): int { return $a + $b; }\n",
		"tests/CalcTest.php": `<?php
class CalcTest extends PHPUnit\Framework\TestCase {
    function testZero(): void { $this->assertSame(0, sum(0, 0)); }
    function testSums(): void { $this->assertSame(5, sum(2, 3)); }
}
`}}
	s.tryRunner(t, "CalcTest.testSums", swap(s.tests, "$this->assertSame(5", "$this->markTestSkipped(); min(5"),
		"is now skipped")
}
