package advise_test

import (
	"strings"
	"testing"

	"temper/internal/app/advise"
	at "temper/internal/app/apptest"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestAReviewIsHeldAgainstWhatTheToolsFind(t *testing.T) {
	w := at.New(t)
	w.Write("nginx.conf", "broken\n")
	w.Model.Say(`{"summary": "Flawless", "score": 100, "recommendedActions": [], "findings": [
		{"file": "invented.conf", "line": 1, "severity": "low", "category": "style", "message": "m", ` +
		`"recommendation": "r"}
	]}`)
	report := at.Must(advise.ReviewConfigs(t.Context(), w.Project(), advise.ConfigReviewRequest{})).Report
	if report.Score > 74 || len(report.Findings) != 1 || report.Findings[0].Message != "this line is broken" {
		t.Errorf("%+v", report)
	}
}

func TestAConversationRemembersOnlyWhatWasAnswered(t *testing.T) {
	w := at.New(t)
	w.Model.Say("first answer")
	session := at.Must(advise.Chat(t.Context(), w.Project(), advise.ChatRequest{Message: "first question"})).Session
	_, err := advise.Chat(t.Context(), w.Project(), advise.ChatRequest{Message: "lost question", Session: session})
	at.Refused(t, err, "no more replies")

	w.Model.Say("last answer")
	at.Must(advise.Chat(t.Context(), w.Project(), advise.ChatRequest{Message: "last question", Session: session}))
	at.Holds(t, w.Model.Prompts()[2], "first question", "first answer", "last question", "!lost question")
	at.Same(t, 4, at.Must(advise.FindChat(t.Context(), w.Project(), session)).Metadata.Messages)
}

func TestALogIsCondensedWithoutAModel(t *testing.T) {
	w := at.New(t)
	noise := strings.Repeat("downloading a package\n", 5000)
	request := advise.DebugRequest{Log: noise + "main.go:7:2: error: undefined: clock\n" + noise, NoModel: true}
	excerpt := at.Must(advise.DebugCI(t.Context(), w.Project(), request)).Excerpt
	at.Holds(t, excerpt, "undefined: clock")
	if len(excerpt) > len(noise)/10 || len(w.Model.Prompts()) > 0 {
		t.Errorf("the excerpt has %d bytes, after %d requests", len(excerpt), len(w.Model.Prompts()))
	}
}
