package rust

import (
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

var (
	beforeParams = lazy.Regexp(`\bfn (?P<name>\w+)(?: < .* >)?$`)
	afterParams  = lazy.Regexp(`^(?:-> (?P<result>.*?))?(?: ?\bwhere .*)?$`)
	exported     = lazy.Regexp(`\bpub (?:use (?:\w+ :: )*([^;:]*) ;|(?:mod|struct|enum|trait|type|static) (\w+))`)
	// wrapper matches a Result or an Option, with the type of its value.
	wrapper = lazy.Regexp(`^(?:\w+ :: )*(Result|Option)(?: < ([^,<]*?) [,>].*| < .*)?$`)
)

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".rs"}, Lexer: "rust", Values: values,
		Functions: func(f *code.File) []code.Function {
			return f.Braced(code.Header{Before: beforeParams(), After: afterParams()})
		},
		IsPublic: func(_ *code.File, fn code.Function) bool {
			return strings.Contains(" "+fn.Header, " pub ") && !strings.Contains(fn.Header, "pub (")
		},
		Exports: func(f *code.File) []string { return f.Captured(exported()) },
		Return:  func(value string) string { return " if true { return " + value + "; }" },
		Silencers: []string{
			`#\[(?:allow|expect|rustfmt::skip|coverage\(off|cfg\((?:any\(\)|FALSE|false|not\(all\(\)))[^\]]*\]`,
		},
		FileSilencers: []string{`#!\[(?:allow|cfg)\([^\]]*\]`, `^\s*clippy::\w+,?\s*$`},
		Swallows:      []string{`\blet _ = `, `\. ok \( \) ;`, `Err \( _ \) => (?:\{ \}|\( \))`},
		Imports:       `^(?:pub )?use `,
	}}
}

func values(fn code.Function) stack.Values {
	if fn.Result == "" {
		return stack.Values{Empty: []string{""}}
	}
	before, result, after := "", fn.Result, ""
	empty := "Default::default()"
	if match := wrapper().FindStringSubmatch(fn.Result); match != nil && match[1] == "Option" {
		before, result, after = "Some(", match[2], ")"
	} else if match != nil {
		before, result, after, empty = "Ok(", match[2], ")", "Ok("+empty+")"
	}
	// Many types have no value that can be written without knowing them. A panic at least shows that it is called.
	v := stack.Values{Empty: []string{empty, "panic!()"}}
	if plain, known := stack.ValuesByType(result); known {
		v.Wrong = before + plain.Wrong + after
		if result == "String" {
			v.Wrong = before + plain.Wrong + ".into()" + after
		}
	}
	return v
}
