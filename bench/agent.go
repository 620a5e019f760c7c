package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// agentName is the name under which this program is the fake agent.
const agentName = "claude"

// check passes once the agent has taken its last turn.
const check = "test -e done"

// A script tells the fake agent what to do, and holds what it did. It lies in the home folder,
// since HOME is a variable that every tool passes on.
type script struct {
	// Turns is the turn in which the agent does the job. It claims to be done in every one.
	Turns int
	// Linger is how long a turn lasts.
	Linger time.Duration
	Calls  []call
}

// A call is one turn of the agent.
type call struct{ Start, End time.Time }

func scriptFile(home string) string { return filepath.Join(home, "script.json") }

func readScript(home string) (script, error) {
	var s script
	text, err := os.ReadFile(scriptFile(home))
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(text, &s)
}

func (s script) write(home string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(scriptFile(home), text, 0o600)
}

// playAgent edits one file, and answers as Claude Code does.
func playAgent() error {
	start, home := time.Now(), os.Getenv("HOME")
	if slices.Contains(os.Args, "--version") {
		fmt.Println("2.1.358 (Claude Code)")
		return nil
	}
	s, err := readScript(home)
	if err != nil {
		return err
	}
	// The work is new each time, so that no tool can have a verdict on it cached.
	_, err = io.Copy(io.Discard, os.Stdin)
	err = errors.Join(err, os.WriteFile("work.txt", []byte(start.String()), 0o644))
	if len(s.Calls)+1 >= s.Turns {
		err = errors.Join(err, os.WriteFile("done", nil, 0o644))
	}
	time.Sleep(s.Linger)
	fmt.Print(`{"type":"system","subtype":"init","session_id":"bench","apiKeySource":"none"}
{"type":"assistant","message":{"id":"m","model":"claude-sonnet-4-5","content":[{"type":"text",` +
		`"text":"<promise>COMPLETE</promise>"}],"usage":{"input_tokens":1,"output_tokens":1}}}
{"type":"result","subtype":"success","is_error":false,"result":"<promise>COMPLETE</promise>",` +
		`"usage":{"input_tokens":1,"output_tokens":1}}
`)
	s.Calls = append(s.Calls, call{start, time.Now()})
	return errors.Join(err, s.write(home))
}
