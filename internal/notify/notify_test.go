package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"temper/internal/task"
)

func TestMessagesAreRetriedSignedAndInOrder(t *testing.T) {
	var events, deliveries []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature := hmac.New(sha256.New, []byte("key"))
		signature.Write(body)
		if got := r.Header.Get("X-Temper-Signature-256"); got != fmt.Sprintf("sha256=%x", signature.Sum(nil)) {
			t.Errorf("the signature is %q", got)
		}
		events, deliveries = append(events, r.Header.Get("X-Temper-Event")), append(deliveries,
			r.Header.Get("X-Temper-Delivery"))
		w.WriteHeader(append([]int{http.StatusTooManyRequests, http.StatusBadGateway}, http.StatusOK,
			http.StatusNoContent)[len(events)-1])
	}))
	defer server.Close()
	var outbox Outbox
	for _, event := range []Event{Started, Completed} {
		outbox.Post(Target{Address: server.URL, Secret: "key"}, Message{Event: event}, func(err error) { t.Error(err) })
	}
	outbox.Close(time.Minute)
	if !slices.Equal(events, []string{Started, Started, Started, Completed}) || len(slices.Compact(deliveries)) != 2 {
		t.Errorf("got %q with the ids %q", events, deliveries)
	}
}

func TestAFailureIsBoundedAndHidesTheAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/secret/hangs":
			<-r.Context().Done()
		case "/secret/moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			t.Error("a redirect was followed")
		}
	}))
	defer server.Close()
	for path, patience := range map[string]time.Duration{
		"/secret/hangs": 50 * time.Millisecond, "/secret/moved": time.Minute,
	} {
		var outbox Outbox
		var failure error
		outbox.Post(Target{Address: server.URL + path}, Message{Event: Completed}, func(err error) { failure = err })
		outbox.Close(patience)
		if failure == nil || strings.Contains(failure.Error(), "secret") {
			t.Errorf("%s: %v", path, failure)
		}
	}
}

func TestChatMessagesFitAndMentionNobody(t *testing.T) {
	for _, unit := range []string{"*", "@", "<", "한", "<!channel> @everyone <@U1> [a](https://b) "} {
		long := strings.Repeat(unit, 100_000)
		m := Message{
			Event: Error, Status: task.Errored, Prompt: long, Reason: long, Error: &long, Model: long, Branch: long,
			Metadata: Metadata{long},
		}
		discord, total := gjson.ParseBytes(m.body(Discord)), 0
		for _, f := range discord.Get("embeds.0.fields").Array() {
			value := f.Get("value").Str
			total += utf8.RuneCountInString(value + f.Get("name").Str)
			if utf8.RuneCountInString(value) > 1024 ||
				strings.Contains(value, "@everyone") || strings.Contains(value, " [a]") {
				t.Errorf("Discord gets %q", value)
			}
		}
		if total == 0 || total > 5800 || discord.Get("allowed_mentions.parse").Raw != "[]" {
			t.Errorf("Discord gets %d characters, and %s", total, discord.Get("allowed_mentions"))
		}
		for _, value := range gjson.GetBytes(m.body(Slack), "attachments.0.fields.#.value").Array() {
			if len(value.Str) > 3000 || strings.Contains(value.Str, "<") || strings.Contains(value.Str, "@everyone") {
				t.Errorf("Slack gets %q", value.Str)
			}
		}
	}
}

func TestAServiceIsKnownByItsHost(t *testing.T) {
	for address, want := range map[string]Kind{
		"https://hooks.slack.com/services/T/B/x": Slack, "https://discord.com/api/webhooks/1/x": Discord,
		"https://ptb.discord.com/api/v10/webhooks/1/x":  Discord,
		"https://example.com/hooks.slack.com/services/": Webhook, "https://notdiscord.com/api/webhooks/1": Webhook,
	} {
		if got := KindOf(address); got != want {
			t.Errorf("%s is of kind %d", address, got)
		}
	}
}
