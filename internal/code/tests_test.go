package code_test

import (
	"strings"
	"testing"

	"temper/internal/code"
	"temper/internal/stack/stacks"
)

func TestTheTestsThatAnEditChanges(t *testing.T) {
	const python = "import a\nCASES = [\n  1,\n]\ndef test_old():\n    assert a\n    assert b\n"
	const script = "describe('a', () => {\n  it('old', () => f(1))\n})\n"
	for _, c := range []struct{ file, before, from, to, want string }{
		{"a.py", python, "def test_old", "def test_new():\n    assert c\ndef test_old", "test_new"},
		{"a.py", python, "    assert b\n", "", "test_old"},
		{"a.py", python + "def test_z():\n    pass\n", "import a", "import a, b", ""},
		{"a.py", python, "]\ndef test_old():\n    assert a", "  2,\n]\ndef test_old():\n    assert c", ""},
		{"a.js", script, "1))\n", "1))\n  it('a new one', () => f(2))\n", "a new one"},
		{"a.js", script, "1))\n", "1))\n  it(`number ${n}`, () => f(2))\n", ""},
		{"a.rs", "use a;\n", "use a;\n", "use a::b;\n#[tokio::test]\nasync fn adds() { f() }\n", "adds"},
		{"a.go", "package a\n", "a\n", "a\nfunc help() {}\nfunc TestA(t *T) { help() }\n", "TestA"},
	} {
		syntax, _ := stacks.All().SyntaxOf(c.file)
		after := strings.Replace(c.before, c.from, c.to, 1)
		edit := code.Compare(syntax.Read(c.file, c.before), syntax.Read(c.file, after))
		if got := strings.Join(edit.Tests(syntax.IsImport), ", "); got != c.want {
			t.Errorf("%q: got %q, want %q", after, got, c.want)
		}
	}
}
