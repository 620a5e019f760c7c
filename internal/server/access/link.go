package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// LinkLife is how long a sign-in link works.
const LinkLife = 15 * time.Minute

// Link returns an address that signs one browser in to the server at base, within LinkLife.
// Its ticket holds its expiry and an HMAC of that, so whoever has the key can make one without the server's store.
func Link(base, key string) string {
	claim := strconv.FormatInt(time.Now().Add(LinkLife).Unix(), 36) + "." + rand.Text()[:6]
	return strings.TrimRight(base, "/") + "/signin?ticket=" + ticketFor(key, claim)
}

func ticketFor(key, claim string) string { return claim + "-" + digest(key, "sign-in link", claim) }

// checkTicket returns when a ticket expires, and whether the key has made it and it still works.
func checkTicket(key, ticket string) (expires time.Time, valid bool) {
	claim, _, _ := strings.Cut(ticket, "-")
	end, _, _ := strings.Cut(claim, ".")
	seconds, err := strconv.ParseInt(end, 36, 64)
	expires = time.Unix(seconds, 0)
	genuine := hmac.Equal([]byte(ticket), []byte(ticketFor(key, claim)))
	return expires, genuine && err == nil && time.Now().Before(expires)
}

// digest returns an HMAC of a text and a purpose, so that it cannot be reused for another purpose.
func digest(key, purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprint(mac, purpose, " ", text)
	return fmt.Sprintf("%x", mac.Sum(nil)[:16])
}
