// Package poll waits for what gives no signal, such as a row that another process writes.
// Every wait ends with its context, and then returns that context's cause.
package poll

import (
	"context"
	"time"
)

// Usual is how often one process looks at what another may have stored.
const Usual = 100 * time.Millisecond

// Sleep returns after the given time.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
		return nil
	}
}

// Until calls look at once, and again after each interval, until it is done or fails.
func Until(ctx context.Context, interval time.Duration, look func() (done bool, err error)) error {
	for {
		done, err := look()
		if done || err != nil {
			return err
		}
		if err := Sleep(ctx, interval); err != nil {
			return err
		}
	}
}
