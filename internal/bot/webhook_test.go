package bot

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"temper/internal/app/scope"
	"temper/internal/forge"
)

// missing is an account that has one delivery to send again at its second look.
type missing struct {
	forge.Account
	ages []time.Duration
}

func (m *missing) CatchUp(_ context.Context, since time.Time, _ bool) (missed forge.Missed, _ error) {
	m.ages = append(m.ages, time.Since(since))
	if len(m.ages) == 2 {
		missed.Resent = 1
	}
	return missed, nil
}

func TestMissedDeliveriesAreLookedForWhileTheServerRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		account := &missing{}
		b := &Bot{user: &scope.User{}, account: account, log: slog.New(slog.DiscardHandler)}
		ctx, stop := context.WithTimeout(t.Context(), 35*time.Minute)
		defer stop()
		b.CatchUp(ctx)
		if got := fmt.Sprint(account.ages); got != "[72h0m0s 11m0s 21m0s 11m0s]" {
			t.Errorf("it looked back for %s", got)
		}
	})
}
