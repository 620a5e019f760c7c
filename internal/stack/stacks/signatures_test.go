package stacks

import (
	"strings"
	"testing"

	"temper/internal/code"
)

// Each "hush" is a body, a comment or a value.
func TestSignaturesHoldNothingElseOfAChange(t *testing.T) {
	for name, test := range map[string]struct{ before, after, want string }{
		"a.go": {
			"package a\n\ntype T struct {\n\tOld int\n}\n\nfunc Same() int { return 1 }\n",
			"package a\n\n// hush\ntype T struct {\n\tOld int\n\tNew string `hush` // hush\n}\n\n" +
				"const (\n\tMost = hush\n)\n\nvar table = map[int]int{\n\thush: 1,\n}\n\n" +
				"type P struct{ X, Y int }\n\nfunc Same() int { return hush }\n\n" +
				"func (t *T) Add(\n\ta int, // hush\n) (int, error) {\n\tvar hush int\n\treturn hush, nil\n}\n",
			"type T struct\n\tNew string …\nconst (\n\tMost\nvar table\ntype P struct{ X, Y int }\n" +
				"func (t *T) Add( a int, ) (int, error)",
		},
		"a.py": {
			"class A:\n    def same(self):\n        return 1\n",
			"MOST = hush\nif hush:\n    hush = 1\nclass A:\n    'hush'\n    size: int = hush\n" +
				"    def same(self):\n        return hush\n    @hush\n    def new(self, a='hush') -> int:\n" +
				"        '''hush'''\n        def hush():\n            pass\nhush(1)\n",
			"MOST\nclass A:\n    size: int\n    def new(self, a=…) -> int:",
		},
		"a.ts": {
			"",
			"export interface O {\n  n: number\n}\nexport const f = (a: O): number => hush(a)\n" +
				"app.get('hush', () => {\n  const hush = 1\n})\nexport class C {\n  m(a: string) { hush() }\n" +
				"  static {\n    hush()\n  }\n}\n",
			"export interface O\n  n: number\nexport const f = (a: O): number =>\nexport class C\n" +
				"  m(a: string)\n  static",
		},
		"a.rs": {
			"pub struct S;\n",
			"pub struct S;\nimpl S {\n    /// hush\n    pub fn new<T>(a: T) -> Self {\n        hush()\n    }\n}\n",
			"impl S\n    pub fn new<T>(a: T) -> Self",
		},
		"A.java": {
			"class A {\n}\n",
			"class A {\n  static final int MOST =\n      hush;\n  @Hush\n  public int f(int a)\n  {\n" +
				"    return hush;\n  }\n}\n",
			"class A\n  static final int MOST\n  public int f(int a)",
		},
		"a.rb": {"", "class A\n  def f(a)\n    hush\n  end\nend\n", "class A\n  def f(a)"},
	} {
		syntax, _ := All().SyntaxOf(name)
		edit := code.Compare(syntax.Read(name, test.before), syntax.Read(name, test.after))
		if got := strings.Join(edit.Signatures(), "\n"); got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}
