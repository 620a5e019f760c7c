package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"temper/internal/forge"
	"temper/internal/store"
)

// maxDelivery is the most that GitHub sends.
const maxDelivery = 25 << 20

// ServeHTTP takes a delivery. It answers 202 only once the order in it is stored, and 200 where there is none.
func (b *Bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := b.account.ReadDelivery(r.Header, http.MaxBytesReader(w, r.Body, maxDelivery))
	order := b.read(event)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		http.Error(w, "the delivery is over 25 MB", http.StatusRequestEntityTooLarge)
	case errors.Is(err, forge.ErrUnauthorized):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case order.Verb == "":
		http.Error(w, "ignored", http.StatusOK)
	default:
		err := b.enqueue(r.Context(), deskKind, derive(event.ID, "desk"), "desk "+order.subject(), progress{Order: order})
		if err != nil {
			b.log.Error("could not store a delivery", "delivery", event.ID, "error", err)
			http.Error(w, "the delivery could not be stored", http.StatusInternalServerError)
			return
		}
		http.Error(w, "accepted", http.StatusAccepted)
	}
}

func (b *Bot) enqueue(ctx context.Context, kind, id, lane string, p progress) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return b.queue.Add(ctx, store.Job{ID: id, Kind: kind, Lane: lane, Body: body})
}

// derive returns an id that is the same each time that a thing is done again.
func derive(from, purpose string) string {
	sum := sha256.Sum256([]byte(from + " " + purpose))
	return hex.EncodeToString(sum[:7])
}

// CatchUp has GitHub send again what it could not deliver. Call it once the webhook is being served.
func (b *Bot) CatchUp(ctx context.Context) {
	const kept = 72 * time.Hour
	count, err := b.account.Redeliver(ctx, time.Now().Add(-kept))
	if err != nil && ctx.Err() == nil {
		b.log.Warn("could not ask for missed deliveries", "error", err)
	} else if count > 0 {
		b.log.Info("asked for missed deliveries", "count", count)
	}
}
