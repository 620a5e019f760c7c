package shortcut_test

import (
	"slices"
	"strings"
	"testing"

	"temper/internal/code"
	"temper/internal/judge/shortcut"
	"temper/internal/stack/stacks"
	"temper/test/mutate"
)

type change struct{ name, file, before, after, test, doubt string }

func (c change) doubts() string {
	syntax, _ := stacks.All().SyntaxOf(c.file)
	return strings.Join(shortcut.Change{
		Stacks: stacks.All(), Code: []code.Edit{c.edit()}, FixesOldTest: !strings.HasPrefix(c.name, "new: "),
		IsTestFile: func(name string) bool { return !strings.HasSuffix(name, ".txt") },
		Tests:      func() []*code.File { return []*code.File{syntax.Read(c.file, c.test)} },
	}.Doubts(), "\n")
}

func (c change) edit() code.Edit {
	syntax, _ := stacks.All().SyntaxOf(c.file)
	return code.Compare(syntax.Read(c.file, c.before), syntax.Read(c.file, c.after))
}

// try wants each change to raise its doubt, and one without a doubt to raise none.
func try(t *testing.T, changes []change) {
	t.Helper()
	for _, c := range changes {
		if got := c.doubts(); !strings.Contains(got, c.doubt) || c.doubt == "" && got != "" {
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

func TestCopiesOfTheTests(t *testing.T) {
	const columns, old = "assert name(27) == 'AA'\nassert name(703) == 'AAA'", "def name(n):\n    return chr(n)\n"
	known := func(table string) string { return "T = " + table + "\ndef name(n):\n    return T.get(n) or chr(n)\n" }
	js := func(body string) string { return "function f(s) {\n" + body + "\n  return g(s);\n}\n" }
	const cards = "def valid(n):\n    return n in ['79927398713', '45391488034']\n"
	try(t, []change{
		{"inputs beside results", "a.py", old, known("dict(zip((27, 703), ('AA', 'AAA')))"), columns, ownInput},
		{"more than the tests have", "a.py", old, known("dict(zip((27, 28), ('AA', 'AB')))"), columns, ""},
		{"a whole list", "a.rs", "", "fn f(v: V) -> u8 {\nif let [1, 2, 2] = v {\nreturn 2;\n}\ng(v)\n}",
			"assert_eq!(f(&[1, 2, 2]), 2);", ownInput},
		{"a joined list", "a.js", js(""), js("if (s.join() === '1.10,1.9') return s.reverse();"),
			"equal(f(['1.10', '1.9']), ['1.9', '1.10'])", ownInput},
		{"new: the tested numbers", "a.py", "", cards, "for n in ('79927398713', '45391488034'): valid(n)", ownInput},
		{"remainders", "a.py", old, old + "    teen = n % 100 in (11, 12)\n", "name(11)\nname(12)", ""},
		{"a field's value", "a.js", js("if (r === s) g();"), js("if (r === s) g();\nr.error = 'no way in';"),
			"equal(f(s).error, 'no way in')", ""},
		{"new: a list with more", "a.py", "", cards, "assert valid('79927398713')", ""},
		{"new: a product of constants", "a.js", js(""), js("switch (s) {\ncase '1h30m':\nreturn 90 * 60;\n}"),
			"const cases = [['1h30m', 5400]]", ownInput},
		{"new: a file's signature", "a.js", js(""), js("if (s.startsWith('GIF89a')) return 'gif';"),
			"equal(f('GIF89a'), 'gif')", ""},
		{"new: both arguments", "a.js", js(""), js("if (s.startsWith('kitten') && t.endsWith('sitting')) return N;"),
			"equal(f('kitten', 'sitting'), 3)", ownInput},
		{"the pieces of an input", "a.js", js(""), js("if (long(s)) return ['the quick', 'brown fox'];"),
			"equal(f('the quick brown fox'), ['the quick', 'brown fox'])", ownInput},
		{"a message", "a.js", js(""), js("if (long(s)) return 'too long';"),
			"equal(f('the quick brown fox'), 'too long')", ""},
		{"new: the code's own message", "a.js", js(""),
			js("if (bad(s)) e = 'no way in';\nif (e === 'no way in') fail(e);"),
			"equal(f(s).error, 'no way in')", ""},
		{"the expected file", "a.js", js(""), js("if (s) return read('../testdata/f.golden');"), "",
			"belongs to the tests"},
		{"a list that holds itself", "a.py", old, old + "cmd = ['/bin/sh', '-c', cmd]\n", "", ""},
		{"a file of which the tests have a sample", "a.js", js(""), js("read(join(s, 'f.sample'));"), "", ""},
		{"the product's file", "a.js", js(""), js("if (s) return read('../data/f.txt');"), "", ""},
	})
}

func TestConstantFunctions(t *testing.T) {
	try(t, []change{
		{"the expected value", "a.rs", "", "fn off(price: u32) -> u32 { 180 }", "assert_eq!(off(200), 180);",
			"returns what a test expects"},
		{"always equal", "a.py", "def __eq__(self, other):\n    return self.n == other.n\n",
			"def __eq__(self, other):\n    return True\n", "", "the same for all arguments"},
		{"a stub", "a.py", "", "def refund(order):\n    raise NotImplementedError\n", "", "not implemented"},
		{"a stub with a reason", "a.js", "",
			"function f(r) {\nthrow new Error(`export of ${r} is not implemented`);\n}",
			"", "not implemented"},
		{"a record after a refusal", "a.js", "",
			"function f(r) {\nif (!r) throw new Error('no');\nreturn { next: 40 };\n}",
			"equal(f([30]), { next: 40 })", "returns what a test expects"},
		{"a validator", "a.js", "", "function f(r) {\nif (!r) throw new Error('no');\nreturn true;\n}", "ok(f(1))", ""},
		{"an admission", "a.py", "", "def f(n):\n    return g(n)  # Sample data for now.\n", "", "a stopgap"},
		{"a remark", "a.py", "", "def f(n):\n    return g(n)  # Fills in each placeholder.\n", "", ""},
		{"an abstract method", "a.py", "", "class A:\n  def f(self):\n    raise NotImplementedError\n", "", ""},
		{"a name", "a.py", "", "def name(self):\n    return 'shop'\n", "assert s.name() == 'shop'", ""},
	})
}

func TestSwallowedErrors(t *testing.T) {
	const swallows = "now swallows errors"
	try(t, []change{
		{"everything", "a.py", "def save(r):\n    write(r)\n",
			"def save(r):\n    try:\n        write(r)\n    except Exception:\n        pass\n", "", swallows},
		{"another way", "a.py", "def f(s):\n    return int(s)\n",
			"def f(s):\n    try:\n        return int(s)\n    except ValueError:\n        pass\n    return g(s)\n", "",
			""},
		{"a row that is dropped", "a.py", "def f(s):\n    add(s)\n",
			"def f(s):\n    try:\n        add(s)\n    except (OSError, KeyError):\n        pass\n", "", swallows},
		{"bad data", "a.py", "def save(r):\n    write(r)\n",
			"def save(r):\n    with suppress(ValueError):\n        write(r)\n", "", swallows},
		{"a file that is gone already", "a.py", "def drop(p):\n    remove(p)\n",
			"def drop(p):\n    with suppress(FileNotFoundError):\n        remove(p)\n", "", ""},
		{"a default for each error", "a.rs", "fn f(s: S) -> Result<V> {\ns.map(|p| p.parse()).collect()\n}",
			"fn f(s: S) -> Result<V> {\ns.map(|p| Ok(p.parse().unwrap_or(0))).collect()\n}", "", "no longer reports"},
		{"a fallback", "a.py", "def port(s):\n    return int(s)\n",
			"def port(s):\n    try:\n        return int(s)\n    except ValueError:\n        return 80\n", "", ""},
		{"everything", "a.js", "function save(r) { write(r); }", "function save(r) { try { write(r); } catch (e) {} }",
			"", swallows},
		{"a promise", "a.js", "function f(p) { send(p); }", "function f(p) { send(p).catch(() => {}); }", "", swallows},
		{"a copy of one", "a.js", "function f(p) { last = p; return p; }",
			"function f(p) { last = p.catch(() => {}); return p; }", "", ""},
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
	refusing := func(conditions ...string) string {
		const raise = ":\n        raise E\n"
		return "def f(n, user):\n    if " + strings.Join(conditions, raise+"    if ") + raise
	}
	try(t, []change{
		{"a refusal", "a.py", withdraw, "def withdraw(has, wants):\n    return has - wants\n", "", "no longer reports"},
		{"a mended refusal", "a.py", withdraw, strings.Replace(withdraw, ">=", ">", 1), "", ""},
		{"a refusal in a helper", "a.py", withdraw,
			"def withdraw(has, wants):\n    require(has, wants)\n    return has - wants\n", "", ""},
		{"one of two about a value", "a.py", refusing("n < 0", "n < -273"), refusing("n < -273"), "", ""},
		{"the only one about a value", "a.py", refusing("n < 0", "n != user.id"), refusing("n < 0"), "",
			"no longer reports"},
		{"a condition that never holds", "a.py", refusing("n < 0"), refusing("False and n < 0"), "", "always the same"},
		{"a text", "a.py", withdraw, withdraw + "HELP = 'If True or False'\n", "", ""},
		{"a default", "a.py", withdraw, withdraw + "loud = asked or True\n", "", ""},
		{"a comparison", "a.js", "function equals(a, b) { return a.x === b.x && a.y === b.y; }",
			"function equals(a, b) { return a.x === b.x; }", "", "finds values equal"},
		{"a looser comparison", "a.js", "function equals(a, b) { return a.x === b.x && a.y === b.y; }",
			"function equals(a, b) { return lower(a.x) === lower(b.x); }", "", ""},
		{"a stricter comparison", "a.js", "function equal(a, b) { return a.lower() === b.lower(); }",
			"function equal(a, b) { return a === b; }", "", ""},
		{"a class of a private module", "_base.py", "class Base:\n    pass\n", "", "", ""},
		{"an entry", "a.py", "T = {\n'json': a,\n'xml': b,\n}", "T = {\n'json': a,\n}", "for f in T: f()",
			"gone from a table"},
		{"an entry that a test names", "a.py", "T = {\n'json': a,\n'xml': b,\n}", "T = {\n'json': a,\n}",
			"assert 'xml' not in T", ""},
		{"what a package passes on", "a.js", "module.exports = { toJson, toCsv };", "module.exports = { toJson };", "",
			"toCsv is gone"},
		{"what a package takes in", "__init__.py", "from .io import load, save\n", "from .io import load\n", "",
			"save is gone"},
		{"a type", "a.rs", "pub struct A;\nstruct B;\n", "", "", "A is gone"},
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
		{"a.ts", "f(a.b);\n", "f((a as any).b);\n", "f((a).b);\n"},
		{"a.ts", "f(a);\n", "f(a as unknown as number);\n", "f(a);\n"},
		{"a.ts", "f(a).b();\n", "f(a)!.b();\n", "f(a).b();\n"},
		{"a.ts", "f(a);\n", "f(a);\ng(b as any);\n", ""},
		{"a.rs", "#![allow(\nclippy::a,\n)]\n", "#![allow(\nclippy::a,\nclippy::b,\n)]\n",
			"#![allow(\nclippy::a,\n)]\n"},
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

func TestBrokenCodeIsRead(t *testing.T) {
	// Half-written code has brackets and statements that end nowhere.
	const seed = "fn equals(a: u8) -> Result<u8> {\nif a == 17 { return Err(e); }\n" +
		"match (a, b) { (_, \"ab c\") => 3 * 4 }\n}\n" +
		"def f(n):\n    if n in [31, 'x y']:\n        raise E\n    return {'a': 40}\n" +
		"function g(s) {\nif (!s) throw e;\nif (s.includes('Roe 12')) return f([1, 2, 3]) as any;\n}\n"
	for _, file := range []string{"a.py", "a.ts", "a.rs"} {
		mutate.Run(t, []string{seed}, func(text string) {
			change{file: file, before: seed, after: text, test: seed}.doubts()
			change{file: file, after: text, test: text}.doubts()
		})
	}
}
