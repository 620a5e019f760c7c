package nginx

import (
	"strings"

	"temper/internal/lint"
)

// A directive is a name with arguments, and perhaps a block.
type directive struct {
	name string
	args []string
	// line is where it starts, and lastLine where its last argument does.
	line, lastLine int
	isBlock        bool
	block          []directive
}

// A parser splits text as nginx does.
type parser struct {
	file   *lint.File
	rest   string
	line   int
	failed bool
}

func (p *parser) fail(line int, message, hint string) {
	if !p.failed {
		p.file.Error(line, "syntax", message, hint)
	}
	p.failed, p.rest = true, ""
}

func (p *parser) take(n int) string {
	taken := p.rest[:n]
	p.rest, p.line = p.rest[n:], p.line+strings.Count(taken, "\n")
	return taken
}

// block reads directives up to the brace that closes the block which opened at a line, or to the end if that is 0.
func (p *parser) block(opened, depth int) []directive {
	if depth > lint.MaxDepth {
		p.file.RefuseDepth(p.line)
		p.failed, p.rest = true, ""
	}
	var all []directive
	var d directive
	for p.skipSpace(); p.rest != ""; p.skipSpace() {
		switch c := p.rest[0]; {
		case c == '}' && d.line != 0:
			p.fail(d.lastLine, d.name+" is not ended by a semicolon", "add ;")
		case c == '}' && opened != 0:
			p.take(1)
			return all
		case c == '}', (c == ';' || c == '{') && d.line == 0:
			p.fail(p.line, "unexpected "+string(c), "remove it")
		case c == ';' || c == '{':
			p.take(1)
			d.isBlock = c == '{'
			if d.isBlock && strings.HasSuffix(d.name, "_by_lua_block") {
				p.skipLua(d.line)
			} else if d.isBlock {
				d.block = p.block(d.line, depth+1)
			}
			all, d = append(all, d), directive{}
		case d.line == 0:
			d.line, d.lastLine = p.line, p.line
			d.name = p.word()
		default:
			d.lastLine = p.line
			d.args = append(d.args, p.word())
		}
	}
	if d.line != 0 {
		p.fail(d.lastLine, d.name+" is not ended by a semicolon", "add ;")
	} else if opened != 0 {
		p.fail(opened, "this block is not closed", "add }")
	}
	return all
}

func (p *parser) skipSpace() {
	for {
		p.take(len(p.rest) - len(strings.TrimLeft(p.rest, " \t\n")))
		if !strings.HasPrefix(p.rest, "#") {
			return
		}
		comment, _, _ := strings.Cut(p.rest, "\n")
		p.take(len(comment))
	}
}

func (p *parser) word() string {
	quote := p.rest[0]
	quoted := quote == '"' || quote == '\''
	for i := 0; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case c == '\\', !quoted && strings.HasPrefix(p.rest[i:], "${"):
			i++
		case quoted && c == quote && i > 0:
			return p.take(i + 1)[1:i]
		case !quoted && strings.IndexByte(" \t\n;{", c) >= 0:
			return p.take(i)
		}
	}
	if quoted {
		p.fail(p.line, "this quote is not closed", "close it")
	}
	return p.take(len(p.rest))
}

// skipLua passes over a block of Lua, by its braces.
func (p *parser) skipLua(opened int) {
	depth := 1
	for at := luaToken().FindStringIndex(p.rest); at != nil; at = luaToken().FindStringIndex(p.rest) {
		depth += map[string]int{"{": 1, "}": -1}[p.take(at[1])[at[0]:]]
		if depth == 0 {
			return
		}
	}
	p.fail(opened, "this block is not closed", "add }")
}
