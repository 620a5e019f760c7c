package gitea

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"temper/internal/forge"
	"temper/test/mutate"
)

func TestAFailedJobOfActionsIsHeard(t *testing.T) {
	const job = `{"workflow_job": {"id": 7, "name": "test", "conclusion": "failure", "head_sha": "abc"}}`
	if event, err := parseEvent("workflow_job", []byte(job)); err != nil || event.Kind != forge.CheckFailed ||
		event.Head != "abc" || event.Check != (forge.CheckRun{Name: "test", Ref: "job 7"}) {
		t.Errorf("%+v, %v", event, err)
	}
}

// The API cannot post a reply in a thread, as Gitea's pages do.
func TestAReplyInAThreadIsToldFromAComment(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"/api/v1/repos/o/r/pulls/2/reviews":            `[{"id": 1, "state": "COMMENT", "comments_count": 2}]`,
			"/api/v1/repos/o/r/pulls/2/reviews/1/comments": `[{"id": 7}, {"id": 9}]`,
		}[r.URL.Path])
	}))
	defer site.Close()
	a := &account{server: server{address: site.URL}, repos: map[forge.RepoName]*repo{}}
	for id, want := range map[int]bool{8: false, 9: true} {
		event, _ := parseEvent("issue_comment", fmt.Appendf(nil, `{"action": "created",
			"repository": {"full_name": "o/r"},
			"issue": {"number": 2, "pull_request": {}}, "comment": {"id": %d, "body": "@temper why?"}}`, id))
		events, err := a.Clarify(t.Context(), event)
		if err != nil || !event.Vague || len(events) != 1 || events[0].InThread != want {
			t.Errorf("comment %d: %+v, %v", id, events, err)
		}
	}
}

func TestADeliveryNeedsTheRightSignature(t *testing.T) {
	for _, signature := range []string{"", "no hex", strings.Repeat("0", 64)} {
		header := http.Header{"X-Gitea-Signature": {signature}, "X-Gitea-Delivery": {"1"}}
		_, err := (&account{webhookSecret: "secret"}).ReadDelivery(header, strings.NewReader("{}"))
		if !errors.Is(err, forge.ErrUnauthorized) {
			t.Errorf("%q: %v", signature, err)
		}
	}
}

func TestMutatedDeliveries(t *testing.T) {
	deliveries := []string{
		`{"action": "created", "issue": {"number": 1, "labels": [{"name": "a"}], "user": {"login": "dev"}},
			"comment": {"id": 2, "body": "hi", "user": null}, "repository": {"full_name": "o/r"}}`,
		`{"action": "edited", "pull_request": {"number": 2, "head": {"sha": "abc"}}, "changes": {"ref": {}}}`,
		`{"ref": "refs/heads/main", "after": "abc", "state": "failure", "sender": {"id": -2}}`,
	}
	mutate.Run(t, deliveries, func(text string) {
		for _, name := range []string{"issue_comment", "pull_request", "push", "status"} {
			_, _ = parseEvent(name, []byte(text))
		}
	})
}
