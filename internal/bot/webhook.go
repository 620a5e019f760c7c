package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"temper/internal/forge"
	"temper/internal/store"
)

// maxDelivery is the most that a forge sends.
const maxDelivery = 25 << 20

// ServeHTTP takes a delivery. It answers 202 only once the command in it is stored, and 200 where there is none.
func (b *Bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := b.account.ReadDelivery(r.Header, http.MaxBytesReader(w, r.Body, maxDelivery))
	command := b.commandFor(event)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		http.Error(w, "the delivery is over 25 MB", http.StatusRequestEntityTooLarge)
	case errors.Is(err, forge.ErrUnauthorized):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case command.Verb == "":
		http.Error(w, "ignored", http.StatusOK)
	default:
		// Stored jobs have ids and lanes that were made with this word, so it must not change.
		const stage = "desk"
		id, lane := deriveID(event.ID, stage), stage+" "+command.subject()
		if err := b.enqueue(r.Context(), intakeKind, id, lane, progress{Command: command}); err != nil {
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
		return fmt.Errorf("encode the job: %w", err)
	}
	return b.queue.Add(ctx, store.Job{ID: id, Kind: kind, Lane: lane, Body: body})
}

// deriveID returns an id that is the same for the same arguments, so that a repeated step adds nothing twice.
func deriveID(from, purpose string) string {
	sum := sha256.Sum256([]byte(from + " " + purpose))
	return hex.EncodeToString(sum[:7])
}

// CatchUp has the forge send again what it could not deliver. Call it once the webhook is being served.
func (b *Bot) CatchUp(ctx context.Context) {
	const kept = 72 * time.Hour
	count, err := b.account.Redeliver(ctx, time.Now().Add(-kept))
	if err != nil && ctx.Err() == nil {
		b.log.Warn("could not ask for missed deliveries", "error", err)
	} else if count > 0 {
		b.log.Info("asked for missed deliveries", "count", count)
	}
}
