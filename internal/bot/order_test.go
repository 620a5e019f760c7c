package bot

import (
	"strings"
	"testing"

	"temper/internal/config"
	"temper/test/mutate"
)

func TestMutatedDeliveriesAndComments(t *testing.T) {
	b := &Bot{Bot: config.Bot{Accounts: []string{"acme"}, Login: "temper[bot]", Alias: "doobee", Prefix: "temper:"}}
	const from = `,"installation":{"id":1},"repository":{"full_name":"acme/shop"},"sender":{"login":"owner"}}`
	deliveries := map[string]string{
		"issues":              `{"action":"labeled","label":{"name":"temper:solve"},"issue":{"number":1,"state":"open","title":"t","updated_at":"2026-01-02T03:04:05Z"}` + from,
		"issue_comment":       `{"action":"created","comment":{"body":"@temper review this"},"issue":{"number":2,"pull_request":{}}` + from,
		"pull_request":        `{"action":"review_requested","requested_reviewer":{"login":"temper[bot]"},"pull_request":{"number":2,"head":{"sha":"abc"}}` + from,
		"pull_request_review": `{"action":"submitted","review":{"state":"changes_requested"},"pull_request":{"number":2,"user":{"login":"temper[bot]"}}` + from,
		"check_run":           `{"action":"completed","check_run":{"conclusion":"failure","head_sha":"abc","pull_requests":[{"number":2,"head":{"ref":"` + b.BranchPrefix() + `1"}}]}` + from,
		"installation":        `{"action":"created","repositories":[{"full_name":"acme/shop"}]` + from,
	}
	for event, body := range deliveries {
		if order, err := b.read(event, []byte(body)); err != nil || order.Verb == "" {
			t.Errorf("the seed for %s is no order: %v", event, err)
		}
		mutate.Run(t, []string{body}, func(text string) { _, _ = b.read(event, []byte(text)) })
	}
	comments := []string{"@temper solve, please", "> @temper cancel\n\n@doobee[bot]: review\nand `more`", "```\n@temper help\n```\n<!-- a -->\n- @temper approve"}
	mutate.Run(t, comments, func(text string) { b.command(text, Order{IsPull: strings.Count(text, "e")%2 == 0}) })
}
