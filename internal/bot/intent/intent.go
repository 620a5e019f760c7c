// Package intent reads what a comment asks of the bot. It goes by the grammar of English and calls no model, so a
// comment that asks for nothing costs nothing. Where it cannot tell, it says so rather than guess.
package intent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/markdown"
)

// An Intent is what a comment asks for.
type Intent string

// The intents, from the weakest to the strongest. Where the sentences of a comment differ, the strongest counts.
const (
	// None is for a comment that does not mention the bot.
	None Intent = ""
	// Nothing is thanks, praise, or talk about the bot.
	Nothing Intent = "nothing"
	// Agree is a bare yes, which asks for something only as an answer.
	Agree Intent = "agree"
	// Unclear is a statement that may or may not be a request.
	Unclear  Intent = "unclear"
	Question Intent = "question"
	Status   Intent = "status"
	Help     Intent = "help"
	Approve  Intent = "approve"
	Work     Intent = "work"
	Plan     Intent = "plan"
	Review   Intent = "review"
	Verify   Intent = "verify"
	Stop     Intent = "stop"
)

// complaint is a statement that something is wrong. It is Work, unless it goes with a question or with thanks.
const complaint Intent = "complaint"

func stronger(a, b Intent) Intent {
	order := []Intent{
		None, Nothing, Agree, Unclear, complaint, Question, Status, Help, Approve, Work, Plan, Review, Verify, Stop,
	}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// A Reading is what a comment comes to.
type Reading struct {
	Intent Intent
	// Command is the word of a command that directly follows a mention at the start of a line, in lower case.
	Command string
	// Text is the comment without such a mention and its command.
	Text string
}

// A Reader knows the names that the bot answers to.
type Reader struct{ mention *regexp.Regexp }

// NewReader returns the reader for a bot with these names, which may end in [bot] or be empty.
func NewReader(names ...string) Reader {
	var quoted []string
	for _, name := range names {
		if name != "" {
			quoted = append(quoted, regexp.QuoteMeta(strings.TrimSuffix(name, "[bot]")))
		}
	}
	// The first and last groups keep out mail addresses, teams and longer names.
	return Reader{regexp.MustCompile(
		`(?i)(^|[^\w@/.-])@(?:` + strings.Join(quoted, "|") + `)(?:\[bot\])?($|[^\w/.-]|[.-](?:$|\W))`)}
}

// These stand for a mention of the bot and for a span of code, in a text that has been made plain.
const (
	you  = "\x01"
	code = "\x02"
)

var (
	codeSpan = lazy.Regexp("``.*?``|`[^`]*`")
	// sentenceEnd does not match within a number, a file's name or an address.
	sentenceEnd = lazy.Regexp(`[.!?]+(?:\s+|$)|\n`)
	opening     = lazy.Regexp(`(?i)^` + you + `[\s,:;.!-]*(?:(solve|revise|review|plan)(?:[\s,:;.!]+|$))?`)
	someoneElse = lazy.Regexp(`(?:^|\s)@\w`)
)

// Read returns what a comment asks for. Only the author's own words count, and not those in quotations or code.
func (r Reader) Read(comment string) Reading {
	if !strings.Contains(comment, "@") {
		return Reading{}
	}
	lines := markdown.OwnLines(comment)
	sentences := r.sentences(lines)
	if !strings.Contains(strings.Join(sentences, ""), you) {
		return Reading{}
	}
	reading := Reading{Intent: Nothing, Text: comment}
	if at := slices.IndexFunc(sentences, isAddressed); at >= 0 {
		reading.Intent = intentOf(sentences[at:])
		// A mention by itself points at what was said before it, or else at the issue.
		if reading.Intent == None {
			reading.Intent = cmp.Or(intentOf(sentences[:at]), Work)
		}
	}
	for _, line := range lines {
		marked := r.mention.ReplaceAllString(line, "${1}"+you+"${2}")
		if found := opening().FindStringSubmatch(marked); found != nil && reading.Intent != Nothing {
			rest := strings.ReplaceAll(marked[len(found[0]):], you, "you")
			reading.Command = strings.ToLower(found[1])
			reading.Text = strings.TrimSpace(strings.Replace(comment, line, rest, 1))
			break
		}
	}
	// What follows a command is said about that, whatever it would ask for by itself.
	commands := map[string]Intent{"solve": Work, "revise": Work, "review": Review, "plan": Plan}
	if reading.Command != "" && reading.Intent != Stop {
		reading.Intent = commands[reading.Command]
	}
	return reading
}

// ReadReply is Read for a comment that follows the bot's question, and so need not mention it.
// One that mentions only others is for them.
func (r Reader) ReadReply(comment string) Reading {
	if reading := r.Read(comment); reading.Intent != None {
		return reading
	}
	sentences := r.sentences(markdown.OwnLines(comment))
	if slices.ContainsFunc(sentences, someoneElse().MatchString) {
		return Reading{}
	}
	if len(sentences) == 0 && markdown.Visible(comment) != "" {
		return Reading{Intent: Unclear, Text: comment} // Such as a block of code.
	}
	return Reading{Intent: intentOf(sentences), Text: comment}
}

// sentences returns those of the lines in lower case, each with the marks that end it.
func (r Reader) sentences(lines []string) (sentences []string) {
	text := strings.NewReplacer(you, "", code, "", "’", "'").Replace(strings.Join(lines, "\n"))
	text = markdown.WithoutComments(codeSpan().ReplaceAllString(text, code))
	text = strings.ToLower(r.mention.ReplaceAllString(text, "${1}"+you+"${2}")) + "\n"
	start := 0
	for _, end := range sentenceEnd().FindAllStringIndex(text, -1) {
		if sentence := strings.TrimSpace(text[start:end[1]]); sentence != "" {
			sentences = append(sentences, sentence)
		}
		start = end[1]
	}
	return sentences
}

var wantsUpdate = lazy.Regexp(
	`(?i)\b(?:conflicts?|rebase|up[- ]to[- ]date|(?:merge|pull) (?:in )?(?:the )?(?:main|master|trunk|base)\b)`)

// WantsUpdate reports whether a request for work speaks of bringing a branch up to date.
func WantsUpdate(text string) bool { return wantsUpdate().MatchString(text) }
