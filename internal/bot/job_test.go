package bot

import (
	"bytes"
	"encoding/json"
	"testing"

	"temper/internal/bot/command"
)

// A job that an earlier version stored must be read whole, whatever the fields are called in Go.
func TestAStoredJobKeepsItsForm(t *testing.T) {
	const stored = `{
		"verb": "mend", "installation": 7, "repo": {"owner": "acme", "repo": "shop"},
		"repos": [{"owner": "acme", "repo": "docs"}], "number": 2, "is_pull": true,
		"sender": "dev", "at": "2026-01-02T03:04:05Z", "text": "x", "title": "t", "body": "b", "author": "guest",
		"head": "c0", "status": {"id": 5, "url": "u"},
		"assignment": {"issues": [
			{"number": 1, "title": "t", "goal": "g", "children": [3], "abroad": true, "blockers": [4]}
		]},
		"feedback": {"goal": "g", "threads": [[8, 9]], "facts": ["mended=c0"]},
		"settings": "c1", "start": "c2", "base": "main",
		"pushes": {"task": {"branch": "temper/1", "commit": "c3", "onto": "c2"}},
		"check": {
			"Name": "Temper", "Commit": "c3", "Conclusion": "action_required", "Title": "t", "Summary": "s", "ID": "id"
		},
		"outcome": {"result": "stuck", "summary": "s", "url": "u", "error": "e", "try": "t", "details": "d"}
	}`
	var p progress
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if err := json.Compact(&want, []byte(stored)); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(p); err != nil || string(got) != want.String() || p.Verb != command.FixCI {
		t.Errorf("got %s, %v\nwant %s", got, err, &want)
	}
}
