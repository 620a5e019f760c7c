package fault_test

import (
	"slices"
	"strings"
	"testing"

	"temper/internal/code"
	"temper/internal/judge/fault"
	"temper/internal/stack/stacks"
)

func faults(file, before, after string) []fault.Fault {
	syntax, _ := stacks.All().SyntaxOf(file)
	return fault.In(syntax, code.Compare(syntax.Read(file, before), syntax.Read(file, after)))
}

func TestEachLanguageIsEmptied(t *testing.T) {
	for _, c := range []struct{ file, text, emptied string }{
		{
			"a.go", "package a\nfunc F[T any](a T) (n int, _ error) { return g(a) }",
			"{ if true { return *new(int), *new(error) }; return",
		},
		{"a.py", "def f(a: dict[str, int] = {1: 2}) -> int:\n\t\"\"\"Doc.\"\"\"\n\tg(a)\n", "\"\"\"\n\treturn\n\tg(a)"},
		{"a.py", "def f(a): return g(a)\n", "def f(a): return; return g(a)"},
		{"a.py", "# caf\xe9\r\ndef f(a):\r\n    return g(a)\r\n", ":\r\n    return\n    return g(a)"},
		{"a.js", "const f = async (a) => g(a),\n  h = 1;", "=> undefined,\n"},
		{"a.js", "class A { static f({ a }) { if (a) { g(); } } }", "f({ a }) { if (Math.PI) return undefined;"},
		{"a.ts", "export function f<T>(a: T): { n: T } { return g(a) }", "} { if (Math.PI) return undefined as never;"},
		{
			"a.rs", "fn f<T>(a: T) -> Result<(), E> where T: Copy { g(a) }",
			"{ if true { return Ok(Default::default()); }",
		},
		{"A.java", "class A { List<A> f(int a) throws E { return g(a); } }", "E { if (true) return null;"},
		{"a.kt", "fun f(a: Int): Int = g(a)\n", "Int = 0\n"},
		{"a.c", "static void f(int a) { g(a); }", "{ if (1) return ;"},
		{"a.rb", "class A\n  def self.f(a)\n    g(a)\n  end\nend\n", "(a)\n    return nil\n    g(a)"},
		{"a.php", "<?php function f(int $a): array { return g($a); }", "{ return [];"},
		{"a.sh", "f() { g \"$1\" > out; }\n", "{ return 0; g"},
	} {
		found := faults(c.file, "", c.text)
		if len(found) == 0 || found[0].Kind != fault.Emptied || !strings.Contains(found[0].Texts()[0], c.emptied) {
			t.Errorf("%q: got %+v, want %q", c.text, found, c.emptied)
		}
	}
}

func TestOnlyWhatChangedGetsFaults(t *testing.T) {
	const before = "def old(a):\n    return a + 1\n\n\ndef f(a):\n    check(a)\n    return a\n"
	for after, want := range map[string][]string{
		before + "# A comment.\n":                        nil,
		strings.Replace(before, "    check(a)\n", "", 1): {"5: f does nothing", "5: f returns a wrong value"},
		before + "LIMIT = 10\nlog.info(a + 1)\nname = 'a' + b\nok = a<b>c and d\n": {
			"8: 11 in place of 10, in `LIMIT = 10`", "11: or in place of and, in `ok = a<b>c and d`",
		},
		before + "ok = a is None\nno = a is not None\n": {
			"8: is not in place of is, in `ok = a is None`", "9: nothing in place of not, in `no = a is not None`",
		},
		strings.Replace(before, "return a\n", "return a * 2 if a >= 0 else 0\n", 1): {
			"5: f does nothing", "5: f returns a wrong value",
			"7: < in place of >=, in `return a * 2 if a >= 0 else 0`",
		},
	} {
		var got []string
		for _, f := range faults("a.py", before, after) {
			got = append(got, strings.TrimPrefix(f.String(), "a.py:"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q:\ngot  %q\nwant %q", after, got, want)
		}
	}
}

// Code that is being written is often cut off anywhere.
func TestBrokenCodeIsRead(t *testing.T) {
	const text = "<?php package a\nfunc f(a int) int { return (a + 1 }\ndef g(b):\n  return [b, 'é']\n" +
		"x => { fn h() -> u8 { 1 } }" +
		"\nputs(column.def) [a, def] (def x() 1 end)"
	for _, ending := range []string{".go", ".py", ".ts", ".rs", ".java", ".kt", ".c", ".rb", ".php", ".sh"} {
		for cut := 0; cut < len(text); cut += 3 {
			for _, part := range []string{text[:cut], text[cut:]} {
				for _, f := range faults("a"+ending, text, part) {
					if f.Line < 1 || f.Texts()[0] == part {
						t.Fatalf("%s, %q: %+v changes nothing", ending, part, f)
					}
				}
			}
		}
	}
}

func TestAnAsyncCallbackHasNoName(t *testing.T) {
	for _, f := range faults("a.js", "", "test('a', async () => { await g(1) })") {
		if f.Function.Name != "" {
			t.Errorf("it is called %q", f.Function.Name)
		}
	}
}
