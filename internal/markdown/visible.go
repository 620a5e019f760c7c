package markdown

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	markup "github.com/yuin/goldmark/renderer/html"
	mdtext "github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"temper/internal/lazy"
	"temper/internal/task"
)

var (
	blankLines = lazy.Regexp(`\n{3,}`)
	// formula matches maths with a command or a comment in it, either of which can hide text.
	formula = lazy.Regexp(`\$\$[^$]*[\\%][^$]*\$\$|\$(?:[^\s$][^$\n]*)?[\\%][^$\n]*[^\s$]\$`)
	// drawn matches the class of a block of code that is shown as a picture.
	drawn = lazy.Regexp(`(?i)language-(?:math|mermaid|geojson|topojson|stl)\b`)
)

// Visible returns what a person sees of Markdown on a page. Comments, attributes, link titles, unused
// references, images' descriptions and invisible characters are not part of that.
func Visible(text string) string {
	var out strings.Builder
	var link string
	var linkStart int
	var inBlock, inCode, inPicture bool
	for tokens := render(text); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		opens := token.Type != html.EndTagToken
		// GitHub shows such tags as script as text, so a comment within them is still one.
		tokens.NextIsNotRawText()
		if token.DataAtom == atom.Code {
			inCode, inPicture = opens, opens && drawn().MatchString(token.String())
		}
		switch tag := token.DataAtom; {
		case token.Type == html.TextToken && inPicture:
			out.WriteString("(a picture)\n")
		case token.Type == html.TextToken && inCode:
			out.WriteString(token.Data)
		case token.Type == html.TextToken:
			out.WriteString(formula().ReplaceAllString(token.Data, "(a formula)"))
		case (tag == atom.Td || tag == atom.Th) && !opens:
			out.WriteString(" |")
		case tag == atom.Pre:
			if opens {
				out.WriteString("\n")
			}
			out.WriteString("```\n")
			inBlock = opens
		case tag == atom.Code && !inBlock:
			out.WriteString("`")
		case tag == atom.Li && opens:
			out.WriteString("- ")
		case tag == atom.Img:
			out.WriteString("(an image)")
		case tag == atom.A && opens:
			link, linkStart = target(token), out.Len()
		case tag == atom.A && link != "" && strings.TrimSpace(StripInvisible(out.String()[linkStart:])) != "" &&
			!strings.HasSuffix(out.String(), link):
			out.WriteString(" (" + link + ")")
			link = ""
		case slices.Contains([]atom.Atom{atom.P, atom.H1, atom.H2, atom.H3, atom.H4}, tag) && !opens, tag == atom.Br:
			out.WriteString("\n")
		}
	}
	return strings.TrimSpace(blankLines().
		ReplaceAllString(strings.ReplaceAll(StripInvisible(out.String()), " |\n", " | "), "\n\n"))
}

// render returns the page that Markdown makes.
func render(text string) *html.Tokenizer {
	var page bytes.Buffer
	_ = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Footnote),
		goldmark.WithRendererOptions(markup.WithUnsafe())).
		Convert([]byte(text), &page) // A buffer takes all.
	return html.NewTokenizer(&page)
}

// Addresses returns where those of a page's links lead that have a text to click on, and the sources of its images.
// A bare address is in neither, as it is part of what is Visible.
func Addresses(text string) (links, images []string) {
	var link string
	for tokens := render(text); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		tokens.NextIsNotRawText()
		switch {
		case token.DataAtom == atom.A:
			link = attribute(token, "href")
		case token.DataAtom == atom.Img:
			images = append(images, attribute(token, "src"))
		case token.Type == html.TextToken && link != "" && strings.TrimSpace(StripInvisible(token.Data)) != "":
			links, link = append(links, link), ""
		}
	}
	return links, images
}

func attribute(tag html.Token, name string) string {
	if at := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == name }); at >= 0 {
		return tag.Attr[at].Val
	}
	return ""
}

// target returns where a link leads, without the parts of an address that have room for a message.
func target(link html.Token) string {
	if address, err := url.Parse(attribute(link, "href")); err == nil && strings.HasPrefix(address.Scheme, "http") {
		if short := address.Scheme + "://" + address.Host + address.EscapedPath(); len(short) <= 120 {
			return short
		}
	}
	return ""
}

// StripInvisible removes the characters that take no room on a page. The two joiners stay, as some scripts need them.
func StripInvisible(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\u200c' && r != '\u200d' &&
			unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, task.Printable(text))
}

// OwnLines returns those of the first 8 KB of lines in which the author speaks: those outside
// quotations, code and HTML.
func OwnLines(source string) (lines []string) {
	// Anyone can have this run, and deep lists or what is within a paragraph can take seconds to parse.
	source = source[:min(len(source), 8<<10)]
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).
		Parse(mdtext.NewReader([]byte(source)))
	_ = ast.Walk(document, func(block ast.Node, entering bool) (ast.WalkStatus, error) {
		switch kind := block.Kind(); {
		case kind == ast.KindBlockquote:
			return ast.WalkSkipChildren, nil
		case entering && (kind == ast.KindParagraph || kind == ast.KindTextBlock || kind == ast.KindHeading):
			for i := range block.Lines().Len() {
				line := block.Lines().At(i)
				lines = append(lines, strings.TrimSpace(source[line.Start:line.Stop]))
			}
		}
		return ast.WalkContinue, nil
	})
	return lines
}
