// Package notify tells Slack, Discord and other webhooks how tasks go.
//
// Posting never blocks and never fails. Each address gets its messages in order, with a few retries.
// An address is a secret, so no error holds more of it than its host.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Kind is the form of message that an address takes.
type Kind int

// The kinds.
const (
	Webhook Kind = iota
	Slack
	Discord
)

// A Target is where messages go.
type Target struct {
	Kind    Kind
	Address string
	// Secret, if set, signs what a Webhook gets.
	Secret string
}

// Host returns the part of the address that may be shown.
func (t Target) Host() string {
	address, _ := url.Parse(t.Address)
	return cmp.Or(address, &url.URL{Host: "an address"}).Host
}

// KindOf tells a service by its address.
func KindOf(address string) Kind {
	switch u, err := url.Parse(address); {
	case err != nil:
		return Webhook
	case (u.Host == "hooks.slack.com" || u.Host == "hooks.slack-gov.com") && strings.HasPrefix(u.Path, "/services/"):
		return Slack
	case (strings.HasSuffix("."+u.Host, ".discord.com") || u.Host == "discordapp.com") &&
		strings.Contains(u.Path, "/webhooks/"):
		return Discord
	}
	return Webhook
}

// A message is tried this often, with a pause that starts at firstPause and doubles.
const (
	attempts    = 4
	firstPause  = 250 * time.Millisecond
	attemptTime = 10 * time.Second
	longestWait = time.Minute
)

// An Outbox sends messages in the background. Its zero value is ready to use.
type Outbox struct {
	mu      sync.Mutex
	sending sync.WaitGroup
	// last is closed when the newest message for an address has been dealt with.
	last  map[string]chan struct{}
	stops []context.CancelCauseFunc
}

// Post returns at once. If the message cannot be delivered, failed is called from another goroutine.
func (o *Outbox) Post(to Target, m Message, failed func(error)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last == nil {
		o.last = map[string]chan struct{}{}
	}
	ctx, stop := context.WithCancelCause(context.Background())
	before, done := o.last[to.Address], make(chan struct{})
	o.last[to.Address], o.stops = done, append(o.stops, stop)
	o.sending.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		if err := to.deliver(ctx, m); err != nil {
			failed(err)
		}
	})
}

// Close waits for what has been posted, and gives up on what is left after the given time.
func (o *Outbox) Close(patience time.Duration) {
	defer time.AfterFunc(patience, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		for _, stop := range o.stops {
			stop(errors.New("it did not answer in time"))
		}
	}).Stop()
	o.sending.Wait()
}

func (t Target) deliver(ctx context.Context, m Message) error {
	body, header := m.body(t.Kind), http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Temper"}}
	if t.Kind == Webhook {
		header.Set("X-Temper-Event", m.Event)
		header.Set("X-Temper-Delivery", rand.Text())
		if t.Secret != "" {
			signature := hmac.New(sha256.New, []byte(t.Secret))
			signature.Write(body)
			header.Set("X-Temper-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
		}
	}
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
		asked, again, err := t.attempt(ctx, header, body)
		if again && attempt < attempts {
			select {
			case <-time.After(min(max(pause, asked), longestWait)):
				continue
			case <-ctx.Done():
			}
		}
		if err != nil {
			return fmt.Errorf("%s was not notified (%s): %w", t.Host(), m.Event, err)
		}
		return nil
	}
}

// attempt posts once. It says whether trying again could help, and how long the service has asked to be left alone.
func (t Target) attempt(
	ctx context.Context, header http.Header, body []byte,
) (asked time.Duration, again bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.Address, bytes.NewReader(body))
	if err != nil {
		return 0, false, errors.New("its address is not a URL")
	}
	request.Header, request.Close = header.Clone(), true
	// A redirect would take the message to an address that nobody named.
	client := http.Client{Timeout: attemptTime, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	response, err := client.Do(request)
	if err != nil {
		return 0, true, errors.Unwrap(err) // Without the URL.
	}
	defer response.Body.Close()
	code := response.StatusCode
	if code/100 == 2 {
		return 0, false, nil
	}
	seconds, _ := strconv.ParseFloat(response.Header.Get("Retry-After"), 64)
	again = code >= http.StatusInternalServerError ||
		code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
	return time.Duration(seconds * float64(time.Second)), again, fmt.Errorf("it answered %d %s", code,
		http.StatusText(code))
}
