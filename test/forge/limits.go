package forge

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Refusal is a way in which the API fails for a while.
type Refusal int

// The refusals.
const (
	PrimaryLimit   Refusal = iota // 403, or 200 in GraphQL, with nothing remaining until the next second.
	SecondaryLimit                // 403 with a retry-after of one second.
	BadGateway                    // 502, and the request has no effect.
	LostReply                     // 502, although the request took effect.
)

type refusals struct {
	kind  Refusal
	left  int
	match string
}

// A wait is what a limited request was told.
type wait struct {
	kind  Refusal
	until time.Time
}

// Refuse makes the next n API requests fail whose method and path, as in "POST /repos/acme/shop/pulls", contain match.
// It is a fault if a limited request comes back too early. Other requests go on, as they may have been under way.
func (s *Server) Refuse(kind Refusal, n int, match string) {
	defer s.lock()()
	s.refusals = append(s.refusals, &refusals{kind, n, match})
}

func (c *call) limit(handle func() reply) reply {
	now := time.Now()
	c.quota(min(len(c.requests)+1, 4999), now.Add(time.Hour))
	key := c.String() + string(c.body)
	if w := c.waits[key]; now.Before(w.until) {
		c.fault("%s came back %v before its rate limit allowed", c, w.until.Sub(now))
		return c.limited(w)
	}
	c.countCreation(now)
	line := c.request.Method + " " + strings.TrimPrefix(c.request.URL.Path, restPrefix)
	next := find(c.refusals, func(r *refusals) bool { return r.left > 0 && strings.Contains(line, r.match) })
	if next == nil {
		return handle()
	}
	next.left--
	w := wait{next.kind, now.Add(time.Second)}
	switch next.kind {
	case LostReply:
		handle()
		fallthrough
	case BadGateway:
		return refuse(http.StatusBadGateway, "Server Error")
	case PrimaryLimit:
		w.until = w.until.Truncate(time.Second)
	}
	c.waits[key] = w
	return c.limited(w)
}

// LimitCreations makes it a fault if more POSTs than so many are sent to repositories in a minute.
func (s *Server) LimitCreations(perMinute int) {
	defer s.lock()()
	s.maxCreations = perMinute
}

func (c *call) countCreation(now time.Time) {
	if c.request.Method != http.MethodPost || !strings.HasPrefix(c.request.URL.Path, restPrefix+"/repos/") {
		return
	}
	c.creations = append(filter(c.creations, func(t time.Time) bool { return now.Sub(t) < time.Minute }), now)
	if most := c.maxCreations; most > 0 && len(c.creations) > most {
		c.fault("%s is past the %d that may create something in a minute", c, most)
	}
}

func (c *call) limited(w wait) reply {
	if w.kind == PrimaryLimit {
		c.quota(5000, w.until)
		if c.request.URL.Path == "/api/graphql" {
			return graphError("RATE_LIMITED", "API rate limit exceeded")
		}
		return refuse(http.StatusForbidden, "API rate limit exceeded")
	}
	c.out.header.Set("Retry-After", "1")
	r := refuse(http.StatusForbidden,
		"You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
	r.body.(object)["documentation_url"] = "https://docs.github.com/rest/overview/" +
		"rate-limits-for-the-rest-api#about-secondary-rate-limits"
	return r
}

func (c *call) quota(used int, reset time.Time) {
	for name, value := range map[string]int{
		"Limit": 5000, "Used": used, "Remaining": 5000 - used, "Reset": int(reset.Unix()),
	} {
		c.out.header.Set("X-RateLimit-"+name, strconv.Itoa(value))
	}
}
