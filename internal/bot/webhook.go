package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"temper/internal/github"
	"temper/internal/store"
)

// maxDelivery is the most that GitHub sends.
const maxDelivery = 25 << 20

// ServeHTTP takes a delivery. It answers 202 only once the order in it is stored, and 200 where there is none.
func (b *Bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := func(code int, text string) { http.Error(w, text, code) }
	signature, guid := r.Header.Get("X-Hub-Signature-256"), r.Header.Get("X-GitHub-Delivery")
	if signature == "" {
		answer(http.StatusUnauthorized, "the delivery is not signed")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDelivery))
	if errors.As(err, new(*http.MaxBytesError)) {
		answer(http.StatusRequestEntityTooLarge, "the delivery is over 25 MB")
		return
	} else if err != nil || !github.Signed(signature, body, b.WebhookSecret) {
		answer(http.StatusUnauthorized, "the signature is not that of WEBHOOK_SECRET")
		return
	}
	order, err := b.read(r.Header.Get("X-GitHub-Event"), body)
	switch {
	case err != nil:
		answer(http.StatusBadRequest, "the delivery cannot be read: "+err.Error())
	case guid == "":
		answer(http.StatusBadRequest, "X-GitHub-Delivery is missing")
	case order.Verb == "":
		answer(http.StatusOK, "ignored")
	default:
		if err := b.enqueue(r.Context(), deskKind, derive(guid, "desk"), "desk "+order.subject(), progress{Order: order}); err != nil {
			b.log.Error("could not store a delivery", "delivery", guid, "error", err)
			answer(http.StatusInternalServerError, "the delivery could not be stored")
			return
		}
		answer(http.StatusAccepted, "accepted")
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
	count, err := b.github.Redeliver(ctx, time.Now().Add(-kept), heeded)
	if err != nil && ctx.Err() == nil {
		b.log.Warn("could not ask for missed deliveries", "error", err)
	} else if count > 0 {
		b.log.Info("asked for missed deliveries", "count", count)
	}
}
