package poll_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"temper/internal/poll"
)

func TestUntilLooksAtOnceAndEndsWithTheContextsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tooLate := errors.New("too late")
		ctx, stop := context.WithTimeoutCause(t.Context(), 2500*time.Millisecond, tooLate)
		defer stop()
		looks := 0
		err := poll.Until(ctx, time.Second, func() (bool, error) {
			looks++
			return false, nil
		})
		if looks != 3 || !errors.Is(err, tooLate) {
			t.Errorf("%d looks, and %v", looks, err)
		}
		if err := poll.Until(ctx, time.Second, func() (bool, error) { return true, nil }); err != nil {
			t.Errorf("what is done at the first look gives %v", err)
		}
	})
}
