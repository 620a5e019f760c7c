package engine

import (
	"embed"
	"strings"
	"text/template"

	"temper/internal/task"
)

//go:embed prompts
var prompts embed.FS

// recalled is the number of earlier iterations that a fresh conversation is told about.
const recalled = 4

type attempt struct {
	Number  int
	Said    string
	Outcome string
}

type promptData struct {
	*task.Task
	Attempts []attempt
	Patch    string
	// Signatures is what an examiner is shown in place of the patch.
	Signatures string
	// Told is the guidance that the reader has not had.
	Told []string
}

// Prompt returns what the agent is told at the task's next turn: only the news when its
// conversation goes on, and otherwise the goal with a short account of what was tried.
func Prompt(t *task.Task) string {
	data := promptData{Task: t, Told: told(t, t.Conversation == "")}
	for i := max(len(t.Iterations)-recalled, 0); i < len(t.Iterations); i++ {
		it := &t.Iterations[i]
		tried := attempt{
			Number: i + 1, Said: task.Clip(strings.Join(strings.Fields(it.Message), " "), 200), Outcome: it.Failure,
		}
		if it.Verdict != nil && it.Failure == "" {
			tried.Outcome = describe(it)
		}
		tried.Outcome = task.Headline(tried.Outcome, 120)
		data.Attempts = append(data.Attempts, tried)
	}
	if t.Spec.Config != nil {
		return render("config", data)
	}
	return render("turn", data)
}

// told returns the guidance that is unread, or all of it.
func told(t *task.Task, all bool) (texts []string) {
	for _, g := range t.Guidance {
		if all || g.Unread {
			texts = append(texts, g.Text)
		}
	}
	return texts
}

func render(name string, data promptData) string {
	var prompt strings.Builder
	if err := template.Must(template.ParseFS(prompts, "prompts/*")).
		ExecuteTemplate(&prompt, name+".tmpl", data); err != nil {
		panic(err) // The template is part of the program, and its tests render every branch.
	}
	return strings.TrimSpace(prompt.String()) + "\n"
}
