package forge

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

type hook struct{ url, secret string }

// A Delivery is one attempt to hand over an event.
type Delivery struct {
	ID                  int64
	GUID, Event, Action string
	Payload             []byte
	Redelivery          bool
	Status              int // Zero if no answer came.
	At                  time.Time

	took               time.Duration
	installation, repo int64
}

// NewDelivery returns the signed request that GitHub would send to a hook.
func NewDelivery(hookURL, secret, event, guid string, payload []byte) *http.Request {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(payload)
	request := must(http.NewRequest(http.MethodPost, hookURL, bytes.NewReader(payload)))
	for name, value := range map[string]string{
		"Content-Type": "application/json", "User-Agent": "GitHub-Hookshot/forge", "X-GitHub-Event": event,
		"X-GitHub-Delivery":                      guid,
		"X-GitHub-Hook-Installation-Target-Type": "integration",
		"X-GitHub-Hook-Installation-Target-ID":   strconv.Itoa(AppID),
		"X-Hub-Signature-256":                    "sha256=" + hex.EncodeToString(mac.Sum(nil)),
	} {
		request.Header.Set(name, value)
	}
	return request
}

// NewGUID returns a fresh id for a delivery.
func NewGUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// SetHook says where on loopback deliveries go from now on. Until it is called there are none.
func (s *Server) SetHook(hookURL, secret string) {
	if host := must(url.Parse(hookURL)).Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		check(fmt.Errorf("the hook %s is not on loopback", hookURL))
	}
	defer s.lock()()
	s.hook = hook{hookURL, secret}
}

// Deliveries waits until all that are due have been tried, and returns the attempts, oldest first.
func (s *Server) Deliveries() []Delivery {
	defer s.lock()()
	s.settle()
	return slices.Clone(s.deliveries)
}

// Redeliver sends a delivery again, as a person can in the App's settings.
func (s *Server) Redeliver(d Delivery) {
	defer s.act()()
	s.resend(d)
}

// act takes the lock for a person's action. The function that it returns releases it, and waits for the deliveries.
func (s *Server) act() (done func()) {
	s.mu.Lock()
	return func() {
		s.settle()
		s.mu.Unlock()
	}
}

func (s *Server) settle() {
	for due := s.lastID; len(s.outbox) > 0 && s.outbox[0].ID <= due && !s.closed; {
		s.changed.Wait()
	}
}

// emit tells the App of an event in the repository, if it is installed there and subscribes.
func (r *Repo) emit(event, action, sender string, payload object) {
	if in := r.installation; in != nil && slices.Contains(r.hub.options.Events, event) {
		r.hub.post(Delivery{Event: event, Action: action, installation: in.id, repo: r.ID}, sender, payload.with(object{
			"repository": r.show(), "installation": object{"id": in.id, "node_id": nodeID("II", in.id)}}))
	}
}

func (s *Server) post(d Delivery, sender string, payload object) {
	if d.Action != "" {
		payload["action"] = d.Action
	}
	d.GUID, d.Payload = NewGUID(), must(json.Marshal(payload.set(s.showUser(sender), "sender")))
	s.enqueue(d)
}

func (s *Server) resend(d Delivery) {
	d.Redelivery = true
	s.enqueue(d)
}

func (s *Server) enqueue(d Delivery) {
	if s.hook.url != "" {
		d.ID = s.nextID()
		s.outbox = append(s.outbox, d)
		s.changed.Broadcast()
	}
}

// sendDeliveries tries each delivery once, in order, until the server closes.
func (s *Server) sendDeliveries() {
	client := &http.Client{
		Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer s.lock()()
	for !s.closed {
		if len(s.outbox) == 0 {
			s.changed.Wait()
			continue
		}
		d, to := s.outbox[0], s.hook
		s.mu.Unlock()
		d.At, d.Status = time.Now(), 0
		if response, err := client.Do(NewDelivery(to.url, to.secret, d.Event, d.GUID, d.Payload)); err == nil {
			d.Status = response.StatusCode
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
		d.took = time.Since(d.At)
		s.mu.Lock()
		s.outbox, s.deliveries = s.outbox[1:], append(s.deliveries, d)
		s.changed.Broadcast()
	}
}

func (d Delivery) succeeded() bool { return d.Status/100 == 2 }

func (c *call) listDeliveries() reply {
	cursor, status := c.query("cursor"), c.query("status")
	var below int64
	if _, err := fmt.Sscanf(cursor, "v1_%d", &below); err != nil && cursor != "" {
		return refuse(http.StatusBadRequest, "Invalid cursor")
	}
	list := filter(c.deliveries, func(d Delivery) bool {
		return (cursor == "" || d.ID < below) && (status == "" || d.succeeded() == (status == "success"))
	})
	slices.Reverse(list)
	if size := c.perPage(30, 100); len(list) > size {
		list = list[:size]
		c.link("next", "cursor", fmt.Sprint("v1_", list[size-1].ID))
	}
	return ok(each(list, func(d Delivery) object {
		status := fmt.Sprint("Invalid HTTP Response: ", d.Status)
		if d.succeeded() {
			status = "OK"
		} else if d.Status == 0 {
			status = "failed to connect to host"
		}
		return object{
			"id": d.ID, "guid": d.GUID, "delivered_at": stamp(d.At), "redelivery": d.Redelivery,
			"duration": d.took.Seconds(), "status": status, "status_code": d.Status, "event": d.Event,
			"action": orNull(d.Action), "installation_id": d.installation, "repository_id": orNull(d.repo),
		}
	}))
}

func (c *call) redeliver() reply {
	i := slices.IndexFunc(c.deliveries, func(d Delivery) bool { return d.ID == c.id("delivery_id") })
	if i < 0 {
		return notFound()
	}
	c.resend(c.deliveries[i])
	return reply{http.StatusAccepted, object{}}
}
