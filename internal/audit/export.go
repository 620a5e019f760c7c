package audit

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// maxLine bounds an entry in an export.
const maxLine = 16 << 20

// A Head ends an export. Anyone who knows the public key can check it, and so all before it.
type Head struct {
	Type    string `json:"type"`
	Entries int64  `json:"entries"`
	// SHA256 is that of all lines before this one, each with a newline.
	SHA256 string `json:"sha256"`
	// Intact says whether the chain was valid when it was exported.
	Intact    bool   `json:"intact"`
	PublicKey string `json:"publicKey"`
	Signature string `json:"signature"`
}

func (h Head) signed() []byte {
	return fmt.Appendf(nil, "temper audit %d %s %t", h.Entries, h.SHA256, h.Intact)
}

func (c Chain) signer() (ed25519.PrivateKey, error) {
	key, err := os.ReadFile(c.keyFile())
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("signing"))
	return ed25519.NewKeyFromSeed(mac.Sum(nil)), err
}

// PublicKey returns the key by which this chain's exports are checked.
func (c Chain) PublicKey() (string, error) {
	signer, err := c.signer()
	return hex.EncodeToString(signer[ed25519.SeedSize:]), err
}

// Export writes every line, and then a signed Head. What it signs is what it has checked.
func (c Chain) Export(lines Lines, to io.Writer) (Finding, error) {
	sum, out, first := sha256.New(), bufio.NewWriter(to), true
	found, err := c.Verify(func(each func(int64, []byte) error) error {
		defer func() { first = false }()
		return lines(func(seq int64, line []byte) error {
			if first {
				fmt.Fprintf(io.MultiWriter(sum, out), "%s\n", line)
			}
			return each(seq, line)
		})
	})
	if err != nil {
		return found, err
	}
	signer, err := c.signer()
	if err != nil {
		return found, err
	}
	head := Head{
		Type: "head", Entries: found.Entries, SHA256: hex.EncodeToString(sum.Sum(nil)), Intact: found.Valid,
		PublicKey: hex.EncodeToString(signer[ed25519.SeedSize:]),
	}
	head.Signature = hex.EncodeToString(ed25519.Sign(signer, head.signed()))
	if err := json.NewEncoder(out).Encode(head); err != nil {
		return found, err
	}
	return found, out.Flush()
}

// VerifyExport checks an export against the public key of the chain that it is said to be from.
func VerifyExport(from io.Reader, publicKey string) (Finding, error) {
	f, sum := Finding{Faults: []Fault{}}, sha256.New()
	scanner := bufio.NewScanner(from)
	scanner.Buffer(nil, maxLine)
	var last []byte
	for scanner.Scan() {
		if line := bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")); len(line) > 0 {
			if last != nil {
				fmt.Fprintf(sum, "%s\n", last)
				f.Entries, f.Latest = f.Entries+1, LinkOf(0, last).Hash
			}
			last = append(last[:0], line...)
		}
	}
	var head Head
	key, _ := hex.DecodeString(publicKey)
	unread := json.Unmarshal(last, &head)
	switch signature, _ := hex.DecodeString(head.Signature); {
	case unread != nil || head.Type != "head":
		f.fault(f.Entries+1, f.Entries+1, "the file does not end in a signed head, so it is cut short")
	case len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, head.signed(), signature):
		f.fault(1, f.Entries, "not signed with the key "+
			publicKey+"; if the file is from another machine, name that one's key with --key")
	case head.SHA256 != hex.EncodeToString(sum.Sum(nil)):
		f.fault(1, f.Entries, fmt.Sprintf("not the %d entries that were signed", head.Entries))
	case !head.Intact:
		f.fault(1, f.Entries, "the chain was broken when it was exported")
	}
	f.Valid = len(f.Faults) == 0
	return f, scanner.Err()
}
