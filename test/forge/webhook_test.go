package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// The values are the test vector in GitHub's page on validating deliveries.
func TestSignature(t *testing.T) {
	got := NewDelivery("http://127.0.0.1/", "It's a Secret to Everybody", "ping", NewGUID(),
		[]byte("Hello, World!")).Header.Get("X-Hub-Signature-256")
	if got != "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" {
		t.Error(got)
	}
}

func TestDeliveries(t *testing.T) {
	w := newWorld(t, Options{PageSize: 1})
	var down atomic.Bool
	hook := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			out.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer hook.Close()
	w.SetHook(hook.URL, "secret")
	other := w.NewRepo("else/where", nil, RepoOptions{})
	other.As("dev").OpenIssue("Not installed yet", "")
	w.Install(other)
	w.Install(w.NewRepo("acme/more", nil, RepoOptions{}))
	w.dev.Push("work", Files{"a": "1"})
	pull := w.dev.OpenPull(Proposal{Head: "work"})
	w.dev.Push("work", Files{"a": "2"})
	w.dev.Review(pull, Approved, "")
	w.shop.CI("work", Job{Name: "test", Conclusion: "failure"})
	down.Store(true)
	w.dev.Comment(pull, "Missed")
	down.Store(false)
	w.ask(w.bot, 200, "POST"+shop+"/issues/1/labels", `{"labels":["a"]}`)
	w.same(each(w.Deliveries(), func(d Delivery) string {
		return fmt.Sprintf("%s.%s %s %d", d.Event, d.Action, gjson.GetBytes(d.Payload, "sender.login"), d.Status)
	}), []string{
		"installation.created else 200", "installation_repositories.added acme 200",
		"push. dev 200", "pull_request.opened dev 200", "push. dev 200", "pull_request.synchronize dev 200",
		"pull_request_review.submitted dev 200", "check_run.completed github-actions[bot] 200",
		"issue_comment.created dev 503", "pull_request.labeled temper[bot] 200",
	})

	w.ask(asApp(), 200, "GET /app/hook/deliveries", "")
	missed := w.ask(asApp(), 200, w.next(), "").Get("0")
	w.same(missed.Get("status_code").Raw, "503")
	w.ask(asApp(), 202, "POST /app/hook/deliveries/"+missed.Get("id").Raw+"/attempts", "")
	again := w.Deliveries()[10]
	w.same(fmt.Sprintln(again.GUID, again.Redelivery, again.Status), missed.Get("guid").Str+" true 200\n")
}
