package github

import (
	"testing"

	"temper/internal/forge"
	"temper/test/mutate"
)

func TestMutatedDeliveries(t *testing.T) {
	const rest = `,"installation":{"id":1},"repository":{"full_name":"acme/shop"},"sender":{"login":"owner"}}`
	for _, seed := range []struct {
		event, body string
		want        forge.EventKind
	}{
		{"issues", `{"action":"labeled","label":{"name":"temper:solve"},
			"issue":{"number":1,"state":"open","title":"t","updated_at":"2026-01-02T03:04:05Z"}`, forge.Labeled},
		{"issues", `{"action":"edited","issue":{"number":1}`, ""},
		{"issue_comment", `{"action":"created","comment":{"body":"@temper review this"},
			"issue":{"number":2,"pull_request":{}}`, forge.Commented},
		{"pull_request", `{"action":"synchronize","pull_request":{"number":2,"head":{"sha":"abc"}}`, forge.Pushed},
		{"pull_request", `{"action":"edited","changes":{"base":{}},"pull_request":{"number":2}`, forge.Pushed},
		{"pull_request", `{"action":"edited","changes":{"title":{}},"pull_request":{"number":2}`, ""},
		{"push", `{"ref":"refs/heads/main","after":"abc"`, forge.BranchMoved},
		{"push", `{"ref":"refs/tags/v1","after":"abc"`, ""},
		{"status", `{"id":1,"sha":"abc","state":"error","context":"ci"`, forge.CheckFailed},
		{"status", `{"id":1,"sha":"abc","state":"pending","context":"ci"`, ""},
		{"pull_request_review", `{"action":"submitted","review":{"state":"changes_requested"},
			"pull_request":{"number":2,"user":{"login":"temper[bot]"}}`, forge.Reviewed},
		{"check_run", `{"action":"completed","check_run":{"conclusion":"timed_out","head_sha":"abc",
			"pull_requests":[{"number":2,"head":{"ref":"temper/1"}}]}`, forge.CheckFailed},
		{"check_run", `{"action":"completed","check_run":{"conclusion":"cancelled"}`, ""},
		{"installation", `{"action":"created","repositories":[{"full_name":"acme/shop"}]`, forge.Installed},
	} {
		if event, err := parseEvent(seed.event, []byte(seed.body+rest)); err != nil || event.Kind != seed.want {
			t.Errorf("%s %s is %q, want %q: %v", seed.event, seed.body, event.Kind, seed.want, err)
		}
		mutate.Run(t, []string{seed.body + rest}, func(text string) { _, _ = parseEvent(seed.event, []byte(text)) })
	}
}
