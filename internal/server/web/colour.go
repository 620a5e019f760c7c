package web

import (
	"html/template"
	"path"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"temper/internal/app/review"
)

// A row is a line of a diff in its colours.
type row struct {
	review.Line
	// ID is empty for a line that is not the file's own.
	ID   string
	Code template.HTML
}

// Number is the one that the line is known by.
func (r row) Number() int {
	if r.Kind == review.Removed {
		return r.Old
	}
	return r.New
}

// A painter colours the files of one page. Lexers are slow on some texts, so once its time is up the rest stays plain.
type painter struct {
	spent  time.Duration
	lexers map[string]chroma.Lexer
}

const paintingTime = 3 * time.Second

// paintedLines is about how many lines a page comes with in colour. Its script fetches the other files again as they
// come into view.
const paintedLines = 100

// Rows returns the file's lines in their colours.
func (f shownFile) Rows() []row {
	rows := make([]row, len(f.Lines))
	for i, line := range f.Lines {
		rows[i] = row{Line: line, Code: template.HTML(template.HTMLEscapeString(line.Text))}
		if number := rows[i].Number(); number > 0 {
			rows[i].ID = rowID(f.Key, number, line.Kind == review.Removed)
		}
	}
	if len(rows) > 0 && !f.Plain {
		f.In.painter.paint(f.Path, rows)
	}
	return rows
}

// paint reads each side of each hunk as a text of its own.
func (p *painter) paint(file string, rows []row) {
	began := time.Now()
	defer func() { p.spent += time.Since(began) }()
	lexer, deadline := p.lexerFor(path.Base(file)), began.Add(paintingTime-p.spent)
	var before, after []*row
	removes := false
	for i := 0; i <= len(rows) && lexer != nil; i++ {
		if i == len(rows) || rows[i].Kind == review.Heading {
			if removes {
				paintSide(lexer, before, deadline)
			}
			paintSide(lexer, after, deadline)
			before, after, removes = nil, nil, false
			continue
		}
		if rows[i].Old > 0 {
			before, removes = append(before, &rows[i]), removes || rows[i].New == 0
		}
		if rows[i].New > 0 {
			after = append(after, &rows[i])
		}
	}
}

// lexerFor returns nil for a file of no known language. Chroma tries thousands of patterns on a name, so the answer is
// kept for the others with its ending.
func (p *painter) lexerFor(name string) chroma.Lexer {
	if ending := path.Ext(name); ending != "" && !strings.HasPrefix(name, "Dockerfile") && name != "CMakeLists.txt" {
		name = "file" + ending
	}
	lexer, known := p.lexers[name]
	if !known {
		lexer = lexers.Match(name)
		p.lexers[name] = lexer
	}
	return lexer
}

// paintSide replaces a row's code only with the same text in colours, so no lexer can change what a reviewer reads.
func paintSide(lexer chroma.Lexer, rows []*row, deadline time.Time) {
	var text, plain, code strings.Builder
	for _, r := range rows {
		text.WriteString(r.Text + "\n")
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text.String())
	for err == nil && len(rows) > 0 && time.Now().Before(deadline) {
		token := next()
		if token == chroma.EOF {
			return
		}
		for line := range strings.Lines(token.Value) {
			piece, ends := strings.CutSuffix(line, "\n")
			plain.WriteString(piece)
			if class := classOf(token.Type); class != "" && piece != "" {
				code.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(piece) + "</span>")
			} else {
				code.WriteString(template.HTMLEscapeString(piece))
			}
			if ends && len(rows) > 0 {
				if plain.String() == rows[0].Text {
					rows[0].Code = template.HTML(code.String())
				}
				rows = rows[1:]
				plain.Reset()
				code.Reset()
			}
		}
	}
}

// classOf returns a token's class in review.css, or "" for one in the colour of all text.
func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord:
		return "k"
	case t.InCategory(chroma.Comment):
		return "c"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.NameBuiltin, t == chroma.NameConstant:
		return "n"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameAttribute,
		t == chroma.NameDecorator, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "f"
	}
	return ""
}
