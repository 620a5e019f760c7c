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
	PrimaryLimit   Refusal = iota // 403 with nothing remaining, until the next full second.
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

func (c *call) limited(w wait) reply {
	if w.kind == PrimaryLimit {
		c.quota(5000, w.until)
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
