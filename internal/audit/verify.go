package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"math"
	"os"
	"slices"
	"strconv"
)

// Lines passes the stored lines to each, in order. A line is good only during the call.
type Lines func(each func(seq int64, line []byte) error) error

// A Fault is a stretch of the chain that is not as it was written.
type Fault struct {
	From int64  `json:"from"`
	To   int64  `json:"to"`
	What string `json:"what"`
}

func (f Fault) String() string {
	if f.From == f.To {
		return fmt.Sprintf("entry %d: %s", f.From, f.What)
	}
	return fmt.Sprintf("entries %d to %d: %s", f.From, f.To, f.What)
}

// A Finding is the state of a chain.
type Finding struct {
	Valid   bool    `json:"valid"`
	Entries int64   `json:"totalEntries"`
	Latest  string  `json:"latestHash"`
	Faults  []Fault `json:"errors"`
	// Repaired are faults that a repair has put on record.
	// They are still there, and nothing before it has changed since.
	Repaired []Fault `json:"repaired,omitempty"`
}

func (f *Finding) fault(from, to int64, what string) {
	if last := len(f.Faults) - 1; last >= 0 && f.Faults[last].What == what && f.Faults[last].To+1 >= from {
		f.Faults[last].To = to
	} else {
		f.Faults = append(f.Faults, Fault{from, to, what})
	}
}

// Verify checks every entry, their order and the head.
func (c Chain) Verify(lines Lines) (Finding, error) {
	var mac hash.Hash
	var head *Link
	if err := c.withHead(func(key []byte, found *Link, _ *os.File) error {
		mac, head = hmac.New(sha256.New, key), found
		return nil
	}); err != nil {
		return Finding{}, err
	}
	f, last := Finding{Faults: []Fault{}}, Start()
	var repair Entry
	var start []byte
	err := lines(func(seq int64, line []byte) error {
		link, body := LinkOf(seq, line), line[:max(len(line)-sealLength, 0)]
		if seq > last.Seq+1 {
			f.fault(last.Seq+1, seq-1, "missing")
		}
		start = append(strconv.AppendInt(append(start[:0], `{"seq":`...), seq, 10), ',')
		switch {
		case !bytes.HasPrefix(line[len(body):], []byte(`,"hash":"`)) ||
			!bytes.HasSuffix(line, []byte(`"}`)) || string(seal(mac, body)) != link.Hash:
			f.fault(seq, seq, "altered, or sealed with another key")
		case !bytes.HasPrefix(line, start):
			f.fault(seq, seq, "moved from another place")
		case seq == last.Seq+1 && string(body[len(body)-hashLength-1:len(body)-1]) != last.Hash,
			head != nil && head.Seq == seq && *head != link:
			f.fault(seq, seq, "does not follow the entry before it")
		case len(f.Faults) > 0 && bytes.Contains(body, []byte(`"action":"repair"`)):
			if err := json.Unmarshal(line, &repair); err != nil {
				return err
			}
		}
		f.Entries, last = f.Entries+1, link
		return nil
	})
	if head == nil {
		f.fault(last.Seq+1, last.Seq+1,
			"the record of the newest entry is missing or forged, so the end may be cut off")
	} else if head.Seq > last.Seq {
		f.fault(last.Seq+1, head.Seq, "missing")
	}
	if err == nil && repair.Seq > 0 {
		err = f.markRepaired(repair, lines)
	}
	f.Valid, f.Latest = len(f.Faults) == 0, last.Hash
	return f, err
}

// markRepaired sets aside the faults before a repair, if all before it is as the repair found it.
func (f *Finding) markRepaired(repair Entry, lines Lines) error {
	digest, err := DigestBefore(lines, repair.Seq)
	if known := slices.IndexFunc(append(f.Faults, Fault{To: math.MaxInt64}), func(f Fault) bool {
		return f.To > repair.Seq
	}); digest == repair.Digest {
		f.Repaired, f.Faults = f.Faults[:known:known], f.Faults[known:]
	}
	return err
}

// DigestBefore sums up the lines before one, exactly as they are.
func DigestBefore(lines Lines, before int64) (string, error) {
	sum := sha256.New()
	err := lines(func(seq int64, line []byte) error {
		if seq < before {
			fmt.Fprintf(sum, "%d %d %s", seq, len(line), line)
		}
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}
