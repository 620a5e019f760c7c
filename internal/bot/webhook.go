package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"temper/internal/bot/command"
	"temper/internal/forge"
	"temper/internal/poll"
	"temper/internal/store"
)

// maxDelivery is the most that a forge sends.
const maxDelivery = 25 << 20

// ServeHTTP takes a delivery. It answers 202 only once the command in it is stored, and 200 where there is none.
func (b *Bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := b.account.ReadDelivery(r.Header, http.MaxBytesReader(w, r.Body, maxDelivery))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		http.Error(w, "the delivery is over 25 MB", http.StatusRequestEntityTooLarge)
	case errors.Is(err, forge.ErrUnauthorized):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		accepted, err := b.take(r.Context(), event)
		switch {
		case err != nil:
			b.log.Error("could not store a delivery", "delivery", event.ID, "error", err)
			http.Error(w, "the delivery could not be stored", http.StatusInternalServerError)
		case accepted:
			http.Error(w, "accepted", http.StatusAccepted)
		default:
			http.Error(w, "ignored", http.StatusOK)
		}
	}
}

// take stores the commands in an event, and reports whether there are any.
func (b *Bot) take(ctx context.Context, event forge.Event) (accepted bool, _ error) {
	if err := b.labelOnFirstSight(ctx, event); err != nil {
		return false, err
	}
	commands := b.router().For(event)
	return len(commands) > 0, b.store(ctx, event.ID, commands...)
}

// store adds an intake job for each command. Their ids depend only on where they are from.
func (b *Bot) store(ctx context.Context, from string, commands ...command.Command) error {
	// Stored jobs have ids and lanes that were made with this word, so it must not change.
	const stage = "desk"
	for _, c := range commands {
		from = deriveID(from, stage)
		if err := b.enqueue(ctx, intakeKind, from, stage+" "+c.Subject(), progress{Command: c}); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bot) enqueue(ctx context.Context, kind, id, lane string, p progress) error {
	body, err := json.Marshal(p)
	if err != nil {
		return fmt.Errorf("encode the job: %w", err)
	}
	return b.queue.Add(ctx, store.Job{ID: id, Kind: kind, Lane: lane, Body: body})
}

// deriveID returns an id that is the same for the same arguments, so that a repeated step adds nothing twice.
func deriveID(from, purpose string) string {
	sum := sha256.Sum256([]byte(from + " " + purpose))
	return hex.EncodeToString(sum[:7])
}

// redeliverFile is left in the state folder by a deploy that has had to put an older store back.
// What has been accepted since the time of that file is no longer in the store.
const redeliverFile = "redeliver-since"

// CatchUp makes up for deliveries that have failed: at once, and then from time to time until ctx ends.
// Call it once the webhook is being served.
func (b *Bot) CatchUp(ctx context.Context) {
	const kept, interval, margin = 72 * time.Hour, 10 * time.Minute, time.Minute
	note := filepath.Join(b.user.Paths.State, redeliverFile)
	var settled time.Time
	for {
		if info, err := os.Stat(note); err == nil {
			if _, err := b.catchUp(ctx, info.ModTime().Add(-margin), true); err == nil {
				_ = os.Remove(note) // If it stays, the same is sent again, which does nothing.
			}
		}
		began, since := time.Now(), time.Now().Add(-kept)
		if settled.After(since) {
			since = settled
		}
		// What is sent again may fail again, so it is looked at once more.
		if resent, err := b.catchUp(ctx, since, false); err == nil && resent == 0 {
			settled = began.Add(-margin)
		}
		if poll.Sleep(ctx, interval) != nil {
			return
		}
	}
}

func (b *Bot) catchUp(ctx context.Context, since time.Time, all bool) (resent int, _ error) {
	missed, err := b.account.CatchUp(ctx, since, all)
	for _, event := range missed.Events {
		_, failure := b.take(ctx, event)
		err = errors.Join(err, failure)
	}
	if err != nil && ctx.Err() == nil {
		b.log.Warn("could not ask for missed deliveries", "error", b.user.Mask(err.Error()))
	} else if missed.Resent > 0 {
		b.log.Info("asked for missed deliveries", "count", missed.Resent)
	}
	return missed.Resent, err
}
