// Package mcp uses temper mcp through the official client.
package mcp

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/mcp"
	"temper/internal/task"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type client struct {
	*sdk.ClientSession
	repo *rig.Repo
	t    *testing.T
}

// connect starts the server. The client fails on any line of its output that is not the protocol.
func connect(t *testing.T) client {
	t.Helper()
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{
		"answer": "wrong\n", "test.sh": "echo noise; grep -q right answer\n",
		"Dockerfile": "FROM alpine:3.20\nRUNN true\n",
	})
	agent := r.Agent(`echo noise; if grep -q linger "$PROMPT"; then sleep 60; fi
		if ! grep -q "say right" "$PROMPT"; then printf 'what?\n<promise>BLOCKED</promise>\n'; exit; fi; ` +
		`echo right >answer`)
	transport := &sdk.CommandTransport{Command: r.Command("mcp", "--check", "sh test.sh", "--agent-command", agent)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Error("the server did not end well:", err)
		}
	})
	return client{session, r, t}
}

func (c client) try(tool, arguments string) (text string, failed bool) {
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error(), true
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func call[Out record.Receipt | coding.Verification | record.Diff | mcp.RunState | mcp.Runs](
	c client, tool, arguments string,
) (out Out) {
	c.t.Helper()
	if text, failed := c.try(tool, arguments); failed || json.Unmarshal([]byte(text), &out) != nil {
		c.t.Fatalf("%s: %s", tool, text)
	}
	return out
}

func TestTheJudgeAndTheLinters(t *testing.T) {
	c := connect(t)
	var names []string
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	if strings.Join(names, " ") != "cancel_run diff_run follow_run lint list_runs scan start_run tell_run verify" {
		t.Error(names)
	}
	token := "ghp_" + "Zx81kQp3LmN7vB2cR9tY4wE6uI0oA5sD1fGh"
	c.repo.Write(rig.Files{"answer": "still wrong\n", "deploy.sh": "TOKEN=" + token + "\n"})
	var calls sync.WaitGroup
	for _, one := range [][3]string{
		{"lint", `{"paths": ["Dockerfile"]}`, "RUNN"}, {"scan", `{"security": true, "offline": true}`, "deploy.sh"},
		{"verify", `{}`, `"status":"failed"`},
	} {
		calls.Go(func() {
			text, failed := c.try(one[0], one[1])
			if failed || !strings.Contains(text, one[2]) || strings.Contains(text, token) {
				t.Errorf("%s: %s", one[0], text)
			}
		})
	}
	calls.Wait()
	c.repo.Sh("echo right >answer; rm deploy.sh")
	if v := call[coding.Verification](c, "verify", `{}`); !v.Verified || v.Proof != task.ProofFixed {
		t.Errorf("%+v", v)
	}
}

func TestARunIsStartedFollowedAnsweredAndCancelled(t *testing.T) {
	c := connect(t)
	id := `"id": "` + call[record.Receipt](c, "start_run", `{"goal": "mend it"}`).TaskID + `"`
	first := call[mcp.RunState](c, "follow_run", "{"+id+"}")
	if !first.Ended || first.Receipt.Status != task.Blocked {
		t.Fatalf("%+v", first)
	}
	call[record.Receipt](c, "tell_run", "{"+id+`, "text": "say right"}`)
	after, _ := json.Marshal(first.Next)
	second := call[mcp.RunState](c, "follow_run", "{"+id+`, "after": `+string(after)+"}")
	if !second.Receipt.Verified || second.Events[0].Seq <= first.Next {
		t.Fatalf("%+v", second)
	}
	if diff := call[record.Diff](c, "diff_run", "{"+id+"}"); !strings.Contains(diff.Patch, "+right") {
		t.Error(diff)
	}

	call[record.Receipt](c, "start_run", `{"goal": "linger"}`)
	if news := call[mcp.RunState](c, "follow_run", `{"id": "last", "wait_seconds": 0}`); news.Ended {
		t.Errorf("%+v", news)
	}
	call[record.Receipt](c, "cancel_run", `{"id": "last"}`)
	if runs := call[mcp.Runs](c, "list_runs", `{}`).Runs; len(runs) != 2 || runs[0].Status != task.Cancelled {
		t.Errorf("%+v", runs)
	}
}

func TestCallsStayInsideTheProject(t *testing.T) {
	c := connect(t)
	outside := filepath.Join(c.repo.Home, "Dockerfile")
	c.repo.Write(rig.Files{outside: "FROM alpine:3.20\nPRIVATEWORD true\n"})
	c.repo.Sh(`mkdir links; ln -s "$HOME/Dockerfile" links/Dockerfile`)
	other := rig.NewRepo(t, rig.Files{"a": "a"})
	other.Env["TEMPER_HOME"] = c.repo.Env["TEMPER_HOME"]
	foreign, _ := other.Receipt("run", "elsewhere", "--agent-command", other.Agent("true"))
	for _, one := range [][3]string{
		{"lint", `{"paths": ["` + outside + `"]}`, "inside this project"},
		{"lint", `{"paths": ["links/Dockerfile"]}`, "inside this project"},
		{"scan", `{"paths": ["../home"]}`, "outside this project"},
		{"start_run", `{"spec": "../home/Dockerfile"}`, "inside this project"},
		{"start_run", `{}`, "say what is to be done"},
		{"verify", `{"checks": ["true"]}`, "checks"},
		{"verify", `{"ref": "--help"}`, "not a commit"},
		{"follow_run", `{"id": "` + foreign.TaskID + `"}`, "another project"},
	} {
		if text, failed := c.try(one[0], one[1]); !failed || !strings.Contains(text, one[2]) {
			t.Errorf("%s %s: %s", one[0], one[1], text)
		}
	}
	text, failed := c.try("lint", `{}`)
	if failed || !strings.Contains(text, "RUNN") || strings.Contains(text, "PRIVATEWORD") {
		t.Error("a link was followed out of the project:", text)
	}
}
