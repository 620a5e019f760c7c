package main

import (
	"fmt"
	"maps"
	"strings"
)

// A shop is a project of ten modules with ten tests each, every one of which takes 0.3 seconds.
// The change to it gives the first module a function, and three tests for that.
type shop struct {
	name string
	// fixed are the files that hold no module. build is what the user has run, and suite the tests alone.
	fixed        map[string]string
	build, suite string
	// code and tests are the paths of a module, and module, heading and test their texts.
	// In these, MODULE stands for the module's number and TEST for the test's.
	code, tests           string
	module, heading, test string
	// function is the new one, in which BULK stands for a number that is right if it is 5.
	// newTest has the number of the test, the two arguments and the expected result in fmt's order.
	function, newTest string
	peer              mutator
}

// A mutator is a program that plants faults.
type mutator struct {
	name string
	// install and run are shell scripts, in a checkout whose last commit is the change. $0 is the .tools folder.
	install, run string
	// count is a script that prints how many faults were tried, given the output of run.
	count string
}

func (s shop) files() map[string]string {
	files := maps.Clone(s.fixed)
	for module := range 10 {
		fill := strings.NewReplacer("MODULE", fmt.Sprint(module)).Replace
		files[fill(s.code)], files[fill(s.tests)] = fill(s.module), fill(s.heading)
		for test := range 10 {
			files[fill(s.tests)] += strings.ReplaceAll(fill(s.test), "TEST", fmt.Sprint(test))
		}
	}
	return files
}

// change returns the two files that the change writes.
func (s shop) change(bulk int) map[string]string {
	files, first := s.files(), strings.NewReplacer("MODULE", "0").Replace
	code, tests := first(s.code), first(s.tests)
	for i, c := range [][3]int{{40, 2, 36}, {100, 0, 95}, {99, 1, 99}} {
		files[tests] += fmt.Sprintf(s.newTest, i, c[0], c[1], c[2])
	}
	files[code] += strings.ReplaceAll(s.function, "BULK", fmt.Sprint(bulk))
	return map[string]string{code: files[code], tests: files[tests]}
}

func shops() []shop { return []shop{goShop(), nodeShop(), pythonShop(), rustShop()} }

func goShop() shop {
	return shop{
		name: "Go", build: "go test -run none ./...", suite: "go test -count 1 ./...",
		fixed: map[string]string{"go.mod": "module shop\n\ngo 1.24\n"},
		code:  "aisleMODULE.go", tests: "aisleMODULE_test.go",
		module:  "package shop\n\nfunc priceMODULE(count int) int { return count * 7 }\n",
		heading: "package shop\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n",
		test: `
func TestPriceMODULE_TEST(t *testing.T) {
	time.Sleep(300 * time.Millisecond)
	if priceMODULE(TEST) != TEST*7 {
		t.Fail()
	}
}
`,
		function: `
func discount(total, years int) int {
	rate := 0
	if years > 1 {
		rate = 10
	}
	if total >= 100 {
		rate += BULK
	}
	return total - total*rate/100
}
`,
		newTest: `
func TestDiscount%d(t *testing.T) {
	time.Sleep(300 * time.Millisecond)
	if discount(%d, %d) != %d {
		t.Fail()
	}
}
`,
	}
}

func nodeShop() shop {
	return shop{
		name: "Node.js, Jest", build: "npm install --no-audit --no-fund", suite: "npm test",
		fixed: map[string]string{
			"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29.7.0"}}`,
		},
		code: "src/aisleMODULE.js", tests: "test/aisleMODULE.test.js",
		module: "exports.price = (count) => count * 7\n",
		heading: "const { setTimeout: sleep } = require('node:timers/promises')\n" +
			"const aisle = require('../src/aisleMODULE')\n",
		test: `
test('price MODULE TEST', async () => {
  await sleep(300)
  expect(aisle.price(TEST)).toBe(TEST * 7)
})
`,
		function: `
exports.discount = function discount(total, years) {
  let rate = 0
  if (years > 1) {
    rate = 10
  }
  if (total >= 100) {
    rate += BULK
  }
  return total - Math.floor(total * rate / 100)
}
`,
		newTest: `
test('discount %d', async () => {
  await sleep(300)
  expect(aisle.discount(%d, %d)).toBe(%d)
})
`,
		peer: mutator{
			name: "Stryker 9.0.1",
			install: "npm install --no-save --no-audit --no-fund @stryker-mutator/core@9.0.1 " +
				"@stryker-mutator/jest-runner@9.0.1",
			run:   "npx stryker run --testRunner jest --reporters clear-text --mutate src/aisle0.js:3-12",
			count: `sed -En 's/.* with ([0-9]+) mutant.*/\1/p'`,
		},
	}
}

func pythonShop() shop {
	return shop{
		name: "Python, pytest", build: "uv sync", suite: "uv run python -m pytest",
		fixed: map[string]string{
			"shop/__init__.py": "",
			"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.10'\n" +
				"[dependency-groups]\ndev = ['pytest==8.4.2']\n[tool.mutmut]\nsource_paths = ['shop/']\n",
		},
		code: "shop/aisleMODULE.py", tests: "tests/test_aisleMODULE.py",
		module:  "def price(count: int) -> int:\n    return count * 7\n",
		heading: "import time\n\nfrom shop import aisleMODULE as aisle\n",
		test: `

def test_price_TEST() -> None:
    time.sleep(0.3)
    assert aisle.price(TEST) == TEST * 7
`,
		function: `

def discount(total: int, years: int) -> int:
    rate = 0
    if years > 1:
        rate = 10
    if total >= 100:
        rate += BULK
    return total - total * rate // 100
`,
		newTest: `

def test_discount_%d() -> None:
    time.sleep(0.3)
    assert aisle.discount(%d, %d) == %d
`,
		peer: mutator{
			name: "mutmut 3.10.0", install: "uv pip install --quiet mutmut==3.10.0",
			run:   ".venv/bin/mutmut run 'shop.aisle0.x_discount*'",
			count: "grep -o 'x_discount__mutmut_[0-9]*' | sort -u | wc -l",
		},
	}
}

func rustShop() shop {
	var lib []byte
	for module := range 10 {
		lib = fmt.Appendf(lib, "pub mod aisle%d;\n", module)
	}
	return shop{
		name: "Rust", build: "cargo test --no-run", suite: "cargo test",
		fixed: map[string]string{
			"Cargo.toml": "[package]\nname = 'shop'\nedition = '2021'\n", "src/lib.rs": string(lib),
		},
		code: "src/aisleMODULE.rs", tests: "tests/aisleMODULE.rs",
		module:  "pub fn price(count: i32) -> i32 {\n    count * 7\n}\n",
		heading: "use shop::aisleMODULE::*;\nuse std::{thread::sleep, time::Duration};\n",
		test: `
#[test]
fn price_MODULE_TEST() {
    sleep(Duration::from_millis(300));
    assert_eq!(price(TEST), TEST * 7);
}
`,
		function: `
pub fn discount(total: i32, years: i32) -> i32 {
    let mut rate = 0;
    if years > 1 {
        rate = 10;
    }
    if total >= 100 {
        rate += BULK;
    }
    total - total * rate / 100
}
`,
		newTest: `
#[test]
fn discount_%d() {
    sleep(Duration::from_millis(300));
    assert_eq!(discount(%d, %d), %d);
}
`,
		peer: mutator{
			name: "cargo-mutants 27.1.0", install: "git diff HEAD^ >change.diff",
			// It exits with 2 if a fault survives.
			run:   `"$0"/mutants/bin/cargo-mutants mutants --in-diff change.diff || test $? = 2`,
			count: `sed -En 's/^([0-9]+) mutants tested.*/\1/p'`,
		},
	}
}
