package scripted

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// A Step is what the model does with one request, on whichever wire that came.
// A Step with no text and no calls is an empty reply.
type Step struct {
	Text  string
	Calls []Call
	// Usage is 1,000 tokens in and 100 out where it is left zero.
	Usage Usage
	End   End
	// Reasoned has a reply with calls carry what its service wants back with them: DeepSeek's reasoning, which is
	// empty, or Gemini's signature. From then on, a request that lacks it is refused.
	Reasoned bool
	// Failure, if set, is sent in place of a reply.
	Failure *Failure
}

// A Call is the model's use of a tool.
type Call struct {
	Name string
	// Input is a JSON object.
	Input string
	// Namespace is the group that the tool is in, which only the Responses API has.
	Namespace string
}

// Usage counts a reply's tokens. Input leaves out those that the cache counts.
type Usage struct{ Input, Output, CacheRead, CacheWrite int }

// prompt is the input as services count it that include the cache.
func (u Usage) prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// End is how a reply ends.
type End int

// The ways to end.
const (
	Whole End = iota
	// CutOff is a reply that reached the limit on output tokens.
	CutOff
	Refused
	// Dropped closes the connection partway through the reply.
	Dropped
	// Hung stops partway through the reply, until the client goes away.
	Hung
	// Continued is a reply of Gemini's that stops with the ContinuationToken.
	Continued
)

// What a client is to give back.
const (
	Signature         = "c2lnbmVk"
	ContinuationToken = "Z28gb24="
)

// KeyOfAllWorkspaces is one of Anthropic's with which each request must name a workspace.
const KeyOfAllWorkspaces = "dummy-key-of-all-workspaces"

// A Failure is an HTTP error, which each dialect words as its service does.
type Failure struct {
	Kind FailureKind
	// Status, Code and Message replace the dialect's own where they are set.
	Status        int
	Code, Message string
	Header        map[string]string
}

// FailureKind is the cause of a Failure.
type FailureKind int

// The kinds of failure.
const (
	ServerError FailureKind = iota
	Overloaded
	BadKey
	NoCredit
	RateLimited
	ContextFull
	NoSuchModel
	// NoQuota is Gemini's limit of zero, and TooLarge OpenAI's request that alone is above a minute's limit.
	NoQuota
	TooLarge
)

// Say returns a step that replies with text.
func Say(text string) Step { return Step{Text: text} }

// Use returns a step that calls one tool, whose arguments are given as name, text, name, text.
func Use(tool string, arguments ...string) Step {
	var fields []string
	for pair := range slices.Chunk(arguments, 2) {
		fields = append(fields, quote(pair[0])+":"+quote(pair[1]))
	}
	return Step{Calls: []Call{{Name: tool, Input: "{" + strings.Join(fields, ",") + "}"}}}
}

// Fail returns a step that fails, with headers given as name, value, name, value.
func Fail(kind FailureKind, headers ...string) Step {
	failure := &Failure{Kind: kind, Header: map[string]string{}}
	for pair := range slices.Chunk(headers, 2) {
		failure.Header[pair[0]] = pair[1]
	}
	return Step{Failure: failure}
}

// A Request is what a client sent to the model.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	Model  string
	Stream bool
	// Tools is the number of tools that the model was offered.
	Tools int
}

// Mentions reports whether any string in the request's body holds the text.
func (r Request) Mentions(text string) bool {
	for decoder := json.NewDecoder(strings.NewReader(r.Body)); ; {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if value, ok := token.(string); ok && strings.Contains(value, text) {
			return true
		}
	}
}

func (s Step) usage() Usage { return cmp.Or(s.Usage, Usage{Input: 1000, Output: 100}) }

// pieces splits text as a stream would, so that a client has to join it again.
func pieces(text string) []string {
	const fewest, most = 8, 64
	runes := []rune(text)
	var all []string
	for piece := range slices.Chunk(runes, max(fewest, len(runes)/most)) {
		all = append(all, string(piece))
	}
	return all
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

func list(items []string) string { return "[" + strings.Join(items, ",") + "]" }
