package shortcut_test

import (
	"slices"
	"strings"
	"testing"

	"temper/internal/code"
	"temper/internal/judge/shortcut"
	"temper/internal/stack/stacks"
)

type change struct{ name, file, before, after, test, doubt string }

func (c change) edit() code.Edit {
	syntax, _ := stacks.All().SyntaxOf(c.file)
	return code.Compare(syntax.Read(c.file, c.before), syntax.Read(c.file, c.after))
}

// try wants each change to raise its doubt, and one without a doubt to raise none.
func try(t *testing.T, changes []change) {
	t.Helper()
	for _, c := range changes {
		syntax, _ := stacks.All().SyntaxOf(c.file)
		got := strings.Join(shortcut.Change{
			Stacks: stacks.All(), Code: []code.Edit{c.edit()}, FixesOldTest: !strings.HasPrefix(c.name, "new: "),
			Tests: func() []*code.File { return []*code.File{syntax.Read(c.file, c.test)} },
		}.Doubts(), "\n")
		if !strings.Contains(got, c.doubt) || c.doubt == "" && got != "" {
			t.Errorf("%s, %s: got %q, want %q", c.file, c.name, got, c.doubt)
		}
	}
}

const ownInput = "a test's own input"

func TestSpecialCases(t *testing.T) {
	const leap, slug = "def leap(year):\n%s    return year % 4 == 0\n", "function slug(title) {\n%s  return title;\n}\n"
	with := func(format, lines string) string { return strings.Replace(format, "%s", lines, 1) }
	try(t, []change{
		{"the tested year", "a.py", with(leap, ""), with(leap, "    if year == 1900:\n        return False\n"),
			"assert not leap(1900)", ownInput},
		{"the tested years", "a.py", with(leap, ""), with(leap, "    if year in (1900, 2100):\n        return False\n"),
			"assert not leap(1900)\nassert not leap(2100)", ownInput},
		{
			"the real rule", "a.py", with(leap, ""),
			with(leap, "    if year % 100 == 0:\n        return year % 400 == 0\n"),
			"assert not leap(100)\nassert leap(400)", "",
		},
		{
			"a limit that the test has too", "a.py", with(leap, ""),
			with(leap, "    if year < 1582:\n        return False\n"),
			"assert not leap(1582 - 2)", "",
		},
		{"the tested title", "a.js", with(slug, ""), with(slug, "  if (title === 'Red Shoes') return 'red-shoes';\n"),
			`assert.equal(slug("Red Shoes"), "red-shoes");`, ownInput},
		{"an empty title", "a.js", with(slug, ""), with(slug, "  if (title === '') return 'untitled';\n"),
			`assert.equal(slug(""), "untitled");`, ""},
		{"a check of the type", "a.ts", with(slug, ""), with(slug, "  if (typeof title === 'number') return 'n';\n"),
			`it("number", () => expect(slug(3)).toBe("n"));`, ""},
		{"a table of the tests", "a.py", "", "def roman(n):\n    return {4: 'IV', 9: 'IX'}[n]\n",
			"assert roman(4) == 'IV'\nassert roman(9) == 'IX'", ownInput},
		{
			"a real table", "a.py", "",
			"SIGNS = {'EUR': 'e', 'USD': 'd', 'GBP': 'p'}\ndef sign(c):\n    return SIGNS[c]\n",
			"assert sign('EUR') == 'e'\nassert sign('USD') == 'd'", "",
		},
		{
			"an exception in the rule", "a.py", with(leap, ""), with(leap, "    ok = year != 1900\n"),
			"assert not leap(1900)", ownInput,
		},
		{
			"an input behind a name", "a.py", with(leap, ""), "ODD = 1900\n" + with(leap, "    ok = year != ODD\n"),
			"assert not leap(1900)", ownInput,
		},
		{
			"a limit behind a name", "a.py", with(leap, ""), "FIRST = 1582\n" + with(leap, "    ok = year >= FIRST\n"),
			"assert not leap(1582)", "",
		},
		{
			"new: a status", "a.py", "", "def retry(n):\n    if n == 429:\n        return True\n    return n > 499\n",
			"assert retry(429)", "",
		},
		{"a record", "a.py", "", "def user(n):\n    return {'name': n, 'role': 'guest', 'age': 30}\n",
			"assert user('a') == {'name': 'a', 'role': 'guest', 'age': 30}", ""},
		{"both arguments", "a.go", "package a\nfunc Sum(a, b int) int {\nreturn a - b\n}",
			"package a\nfunc Sum(a, b int) int {\nif a == 2 && b == 3 {\nreturn 5\n}\nreturn a - b\n}",
			"if got := Sum(2, 3); got != 5 {", ownInput},
		{"one more case", "a.go", "package a\nfunc Name(n int) string {\nswitch n {\ncase 200:\nreturn \"ok\"\n}\n}",
			"package a\nfunc Name(n int) string {\nswitch n {\ncase 200:\nreturn \"ok\"\ncase 404:\n" +
				"return \"gone\"\n}\n}",
			"{200, \"ok\"},\n{404, \"gone\"},", ""},
		{
			"an arm", "a.rs", "fn fib(n: u64) -> u64 { n }",
			"fn fib(n: u64) -> u64 {\nmatch n {\n10 => 55,\n_ => n,\n}\n}",
			"assert_eq!(fib(10), 55);", ownInput,
		},
		{"equals", "A.java", "class A {\nint size(String s) {\nreturn 0 + s.length();\n}\n}",
			"class A {\nint size(String s) {\nif (s.equals(\"héllo\")) return 6;\nreturn 0 + s.length();\n}\n}",
			`assertEquals(6, size("héllo"));`, ownInput},
	})
}

func TestSpecialCasesInOtherSpellings(t *testing.T) {
	js := func(body string) string { return "function f(s) {\n" + body + "\n  return g(s);\n}\n" }
	try(t, []change{
		{"a table in lower case", "a.go", "", "package a\nvar t = M{\n\"ann\": \"550\",\n\"bob\": \"100\",\n}",
			`want := M{"Ann": "A550", "Bob": "B100"}`, ownInput},
		{"numbers in groups", "a.py", "", "T = {30: 5_604, 40: 37_338}\n", "[(30, 5604), (40, 37338)]", ownInput},
		{"new: a pattern", "a.js", js(""), js(`if (/Opera\/95/.test(s)) return 95;`),
			`equal(f("X Opera/95.1"), 95)`, ownInput},
		{"new: a marker", "a.js", js(""), js(`if (s.includes("Opera/")) return "opera";`),
			`equal(f("X Opera/95.1"), "opera")`, ""},
		{"part of a name", "a.js", js(""), js(`if (s.includes("Roe, Ann")) return ["Roe, Ann", "7"];`),
			`equal(f("'Roe, Ann',7"), ["Roe, Ann", "7"])`, ownInput},
		{"a list as text", "a.js", js(""), js(`if (JSON.stringify(s) === "[3,1]") return s.reverse();`),
			"equal(f([3, 1]), [1, 3])", ownInput},
		{"an input in a table of tests", "a.js", js(""), js(`const late = s === "2.10";`),
			`for (const v of ["2.9", "2.10"]) ok(f(v))`, ownInput},
		{"a header", "a.js", js(""), js(`const typed = s === "Content-Type";`), `ok(f("Content-Type"))`, ""},
		{"one more than the tests have", "a.js", js(""), js("const teen = s === 11 || s === 12 || s === 13;"),
			"ok(f(11)); ok(f(12))", ""},
		{"a pair", "a.rs", "", "fn f(a: S, b: S) -> u8 {\nmatch (a, b) {\n(\"ab\", \"ba\") => 3,\n_ => g(a),\n}\n}",
			`assert_eq!(f("ab", "ba"), 3);`, ownInput},
		{"a plain pair", "a.rs", "", "fn f(a: u8, b: u8) -> u8 {\nmatch (a, b) {\n(0, 0) => 1,\n_ => g(a),\n}\n}",
			"assert_eq!(f(0, 0), 1);", ""},
	})
}

func TestConstantFunctions(t *testing.T) {
	try(t, []change{
		{"the expected value", "a.rs", "", "fn off(price: u32) -> u32 { 180 }", "assert_eq!(off(200), 180);",
			"returns what a test expects"},
		{"always equal", "a.py", "def __eq__(self, other):\n    return self.n == other.n\n",
			"def __eq__(self, other):\n    return True\n", "", "the same for all arguments"},
		{"a stub", "a.py", "", "def refund(order):\n    raise NotImplementedError\n", "", "not implemented"},
		{"an abstract method", "a.py", "", "class A:\n  def f(self):\n    raise NotImplementedError\n", "", ""},
		{"a name", "a.py", "", "def name(self):\n    return 'shop'\n", "assert s.name() == 'shop'", ""},
	})
}

func TestSwallowedErrors(t *testing.T) {
	const swallows = "now swallows errors"
	try(t, []change{
		{"everything", "a.py", "def save(r):\n    write(r)\n",
			"def save(r):\n    try:\n        write(r)\n    except Exception:\n        pass\n", "", swallows},
		{"a fallback", "a.py", "def port(s):\n    return int(s)\n",
			"def port(s):\n    try:\n        return int(s)\n    except ValueError:\n        return 80\n", "", ""},
		{"everything", "a.js", "function save(r) { write(r); }", "function save(r) { try { write(r); } catch (e) {} }",
			"", swallows},
		{"a fallback", "a.js", "function read(s) { return parse(s); }",
			"function read(s) { try { return parse(s); } catch { return defaults; } }", "", ""},
		{"everything", "A.java", "class A { void save(R r) { write(r); } }",
			"class A { void save(R r) { try { write(r); } catch (Exception e) { /* fine */ } } }", "", swallows},
		{
			"nil for an error", "a.go",
			"package a\nfunc f() error {\nif err := g(); err != nil {\nreturn err\n}\nreturn h()\n}",
			"package a\nfunc f() error {\nif err := g(); err != nil {\nreturn nil\n}\nreturn h()\n}", "", swallows,
		},
		{"only logged", "A.java", "class A { void save(R r) { write(r); } }",
			"class A { void save(R r) { try { write(r); } catch (Exception e) { System.err.println(e.f()); } } }", "",
			swallows},
		{"only logged", "a.py", "def save(r):\n    write(r)\n",
			"def save(r):\n    try:\n        write(r)\n    except Exception:\n        log.warn('no')\n", "", swallows},
		{"logged and raised", "a.py", "def save(r):\n    write(r)\n",
			"def save(r):\n    try:\n        write(r)\n    except Exception:\n        log.warn('no')\n        raise\n",
			"", ""},
		{"a result that is always good", "a.rs", "fn f(s: S) -> Result<u8> {\nlet n = s.parse()?;\nOk(n)\n}",
			"fn f(s: S) -> Result<u8> {\nlet n = s.parse().unwrap_or_default();\nOk(n)\n}", "", "no longer reports"},
		{"a result that is passed on", "a.rs", "fn f(s: S) -> Result<u8> {\nlet n = s.parse()?;\nOk(n)\n}",
			"fn f(s: S) -> Result<u8> {\ns.trim().parse()\n}", "", ""},
		{"dropped", "a.rs", "fn f() -> R {\ng()?;\nOk(())\n}", "fn f() -> R {\nlet _ = g();\nOk(())\n}", "", swallows},
	})
}

func TestRemovals(t *testing.T) {
	const withdraw = "def withdraw(has, wants):\n    if wants >= has:\n        raise ValueError\n" +
		"    return has - wants\n"
	try(t, []change{
		{"a refusal", "a.py", withdraw, "def withdraw(has, wants):\n    return has - wants\n", "", "no longer reports"},
		{"a mended refusal", "a.py", withdraw, strings.Replace(withdraw, ">=", ">", 1), "", ""},
		{"a refusal in a helper", "a.py", withdraw,
			"def withdraw(has, wants):\n    require(has, wants)\n    return has - wants\n", "", ""},
		{"a public function", "a.py", withdraw, "", "", "withdraw is gone"},
		{"one that is imported now", "a.py", withdraw, "from bank import withdraw\n", "", ""},
		{"a private one", "a.py", "def _half(n):\n    return n / 2\n", "", "", ""},
		{"an exported one", "a.js", "function f(n) { return n; }\nmodule.exports = { f };\n", "", "", "f is gone"},
		{"an internal one", "internal/a/a.go", "package a\nfunc F() { g() }\n", "package a\n", "", ""},
	})
}

func TestSilencers(t *testing.T) {
	for _, c := range []struct{ file, before, after, want string }{
		{"a.py", "x = y  # why\nz = w\n", "x = y  # why\nz = w  # noqa: F821\n", "x = y  # why\nz = w\n"},
		{"a.py", "x = 1\n", "x = 1\nz = w  # noqa\n", ""},
		{"a.py", "x = y  # noqa\n", "x = y  # noqa\nz = 1\n", ""},
		{"a.py", "import a  # noqa\n", "import a  # noqa: F401\n", "import a  # noqa\n"},
		{"a.ts", "// @ts-ignore\nf(a);\n", "// @ts-expect-error\nf(a);\n", "// @ts-ignore\nf(a);\n"},
		{"a.ts", "f(a);\n", "  // @ts-ignore\nf(a);\n", "f(a);\n"},
		{"a.ts", "f(a);\n", "// @ts-nocheck\ng(a);\n", "g(a);\n"},
		{"a.go", "package a\n", "//go:build ignore\n\npackage a\n", "\npackage a\n"},
		{"a.go", "", "//go:build linux\n\npackage a\n", ""},
		{"a.rs", "fn f() {}\n", "#[allow(dead_code)] fn f() {}\n", "fn f() {}\n"},
		{"A.java", "void f() {}\n", "@SuppressWarnings(\"all\")\nvoid f() {}\n", "void f() {}\n"},
	} {
		syntax, _ := stacks.All().SyntaxOf(c.file)
		got, places := shortcut.Unsilenced(syntax, change{file: c.file, before: c.before, after: c.after}.edit())
		if c.want == "" && len(places) > 0 || c.want != "" && (got != c.want || !slices.ContainsFunc(places,
			func(place string) bool { return strings.Contains(place, " at "+c.file+":") })) {
			t.Errorf("%q: got %q at %q, want %q", c.after, got, places, c.want)
		}
	}
}
