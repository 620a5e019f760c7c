package access

import (
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"temper/internal/task"
)

// maxAddresses bounds the memory of a limit.
const maxAddresses = 10_000

// A limit lets each address do something so many times in a period.
type limit struct {
	count int
	every time.Duration

	mu      sync.Mutex
	buckets map[netip.Prefix]*rate.Limiter
}

func newLimit(count int, period time.Duration) *limit {
	return &limit{count: count, every: period / time.Duration(count), buckets: map[netip.Prefix]*rate.Limiter{}}
}

func (l *limit) bucket(remote string) *rate.Limiter {
	from, _ := netip.ParseAddrPort(remote)
	// An IPv6 client can use any address of its network, so the network counts as one.
	address := from.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[network] == nil {
		if len(l.buckets) >= maxAddresses {
			// To bound memory, about half of the addresses are forgotten, at random.
			overHalf := func(netip.Prefix, *rate.Limiter) bool { return len(l.buckets) > maxAddresses/2 }
			maps.DeleteFunc(l.buckets, overHalf)
		}
		l.buckets[network] = rate.NewLimiter(rate.Every(l.every), l.count)
	}
	return l.buckets[network]
}

// take counts a request, unless the address has reached its limit.
func (l *limit) take(remote, what string) error {
	if l.bucket(remote).Allow() {
		return nil
	}
	return l.refusal(what)
}

// peek is like take, but does not count the request.
func (l *limit) peek(remote, what string) error {
	if l.bucket(remote).Tokens() >= 1 {
		return nil
	}
	return l.refusal(what)
}

func (l *limit) refusal(what string) error {
	wait := (l.every + time.Second - 1).Truncate(time.Second)
	return &Refusal{
		Status: http.StatusTooManyRequests,
		Cause:  "too many " + what + " from this address",
		Try:    "wait " + task.Span(wait),
		Wait:   wait,
	}
}
