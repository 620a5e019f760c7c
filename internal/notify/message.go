package notify

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"temper/internal/task"
)

// An Event is something that a user can ask to be told of.
type Event = string

// The events.
const (
	Started        Event = "started"
	Completed      Event = "completed"
	NeedsReview    Event = "needs_review"
	Error          Event = "error"
	BudgetExceeded Event = "budget_exceeded"
	MaxIterations  Event = "max_iterations"
	Cancelled      Event = "cancelled"
)

// Events returns all events.
func Events() []Event {
	return []Event{Started, Completed, NeedsReview, Error, BudgetExceeded, MaxIterations, Cancelled}
}

// EventOf returns the event for a task that has ended.
func EventOf(status task.Status) Event {
	switch status {
	case task.Completed, task.Unchanged:
		return Completed
	case task.NeedsReview, task.AwaitingApproval:
		return NeedsReview
	case task.BudgetExceeded, task.MaxIterations:
		return Event(status)
	case task.Cancelled, task.Interrupted:
		return Cancelled
	default:
		return Error
	}
}

// A Message is what a webhook receives. Its text must be masked already.
type Message struct {
	Event       Event       `json:"event"`
	TaskID      string      `json:"task_id"`
	Status      task.Status `json:"status"`
	Verified    bool        `json:"verified"`
	Proof       task.Proof  `json:"proof"`
	Reason      string      `json:"reason,omitempty"`
	Prompt      string      `json:"prompt"`
	Model       string      `json:"model"`
	Iterations  int         `json:"iterations"`
	CostUSD     float64     `json:"cost_usd"`
	CostBasis   string      `json:"cost_basis"`
	DurationMS  int64       `json:"duration_ms"`
	Error       *string     `json:"error"`
	Branch      string      `json:"branch,omitempty"`
	PullRequest string      `json:"pull_request,omitempty"`
	Timestamp   time.Time   `json:"timestamp"`
	Metadata    Metadata    `json:"metadata"`
}

// Metadata says where a Message comes from.
type Metadata struct {
	Project string `json:"project"`
}

// body returns the message as the kind of service wants it.
func (m Message) body(kind Kind) []byte {
	const longestPrompt = 16 << 10
	var body []byte
	// Encoding cannot fail, as these types have only strings and numbers.
	switch kind {
	case Slack:
		body, _ = json.Marshal(m.slack())
	case Discord:
		body, _ = json.Marshal(m.discord())
	default:
		m.Prompt = task.Clip(m.Prompt, longestPrompt)
		body, _ = json.Marshal(m)
	}
	return body
}

func (m Message) title() string {
	words := task.Spaced(task.Standing{Status: m.Status, Verified: m.Verified}.Words())
	if m.Event == Started {
		words = "started"
	}
	return fmt.Sprintf("Temper task %s: %s", m.TaskID, words)
}

func (m Message) colour() int {
	const blue, green, red, orange, yellow, grey = 0x3498db, 0x2ecc71, 0xe74c3c, 0xe67e22, 0xf1c40f, 0x95a5a6
	if m.Event == Completed && !m.Verified {
		return grey
	}
	return map[Event]int{
		Started: blue, Completed: green, Error: red, BudgetExceeded: orange, MaxIterations: yellow, NeedsReview: yellow,
		Cancelled: grey,
	}[m.Event]
}

type field struct {
	name, value string
	short       bool
}

// fields returns what people are shown. Escaped, which at most doubles them for Discord, each stays within
// its 1,024 characters for a field, and all within its 6,000 for a message. Slack allows more.
func (m Message) fields() []field {
	const long, short = 500, 150
	var fields []field
	add := func(name, value string, limit int) {
		value = strings.TrimSpace(task.Printable(value))
		if value != "" {
			fields = append(fields, field{name, task.Clip(value, limit), limit == short})
		}
	}
	add("Task", m.Prompt, long)
	add("Project", m.Metadata.Project, short)
	add("Task ID", m.TaskID, short)
	add("Model", m.Model, short)
	if m.Event == Started {
		return fields
	}
	add("Iterations", strconv.Itoa(m.Iterations), short)
	add("Cost", task.Cost{USD: m.CostUSD, Basis: m.CostBasis}.Plain(), short)
	add("Duration", task.Span((time.Duration(m.DurationMS) * time.Millisecond).Round(time.Second)), short)
	add("Branch", m.Branch, short)
	add("Pull request", m.PullRequest, long)
	if m.Error != nil {
		add("Error", m.Reason, long)
	} else {
		add("Why", m.Reason, long)
	}
	return fields
}

// defuseMentions breaks up words such as @everyone with a space that has no width.
func defuseMentions(text string) string { return strings.ReplaceAll(text, "@", "@\u200b") }

type slackField struct {
	Title string `json:"title"`
	Value string `json:"value"`
	Short bool   `json:"short"`
}

type slackAttachment struct {
	Color  string       `json:"color"`
	Fields []slackField `json:"fields"`
	Time   int64        `json:"ts"`
}

type slackMessage struct {
	Text        string            `json:"text"`
	Attachments []slackAttachment `json:"attachments"`
	UnfurlLinks bool              `json:"unfurl_links"`
	UnfurlMedia bool              `json:"unfurl_media"`
}

func (m Message) slack() slackMessage {
	// Slack's mentions and disguised links all stand in angle brackets.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	attachment := slackAttachment{Color: fmt.Sprintf("#%06x", m.colour()), Time: m.Timestamp.Unix()}
	for _, f := range m.fields() {
		attachment.Fields = append(attachment.Fields, slackField{
			f.name, escape.Replace(defuseMentions(f.value)), f.short,
		})
	}
	return slackMessage{Text: m.title(), Attachments: []slackAttachment{attachment}}
}

type discordField struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Inline bool   `json:"inline"`
}

type discordEmbed struct {
	Title     string         `json:"title"`
	Color     int            `json:"color"`
	Fields    []discordField `json:"fields"`
	Timestamp time.Time      `json:"timestamp"`
}

type discordMessage struct {
	Embeds []discordEmbed `json:"embeds"`
	// Mentions names the kinds that may notify anyone, which is none.
	Mentions map[string][]string `json:"allowed_mentions"`
}

func (m Message) discord() discordMessage {
	var pairs []string
	for _, mark := range "\\*_~`|[]<>#" {
		pairs = append(pairs, string(mark), `\`+string(mark))
	}
	escape := strings.NewReplacer(pairs...)
	embed := discordEmbed{Title: m.title(), Color: m.colour(), Timestamp: m.Timestamp}
	for _, f := range m.fields() {
		if f.value != m.PullRequest {
			f.value = escape.Replace(defuseMentions(f.value))
		}
		embed.Fields = append(embed.Fields, discordField{f.name, f.value, f.short})
	}
	return discordMessage{Embeds: []discordEmbed{embed}, Mentions: map[string][]string{"parse": {}}}
}
