//go:build model

// Package model runs the built-in agent on a real model. The model may fail at its tasks.
// Temper may not: it must end each in good order, and never call wrong work verified.
package model

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"temper/internal/llm"
	"temper/internal/llm/services"
	"temper/internal/task"
	"temper/test/rig"
)

func TestMain(m *testing.M) {
	flag.String("provider", "", "ollama, or openai for a compatible server such as llama.cpp's")
	flag.String("address", "", "the server's URL")
	flag.String("model", "", "the model's name there")
	rig.Main(m)
}

func option(t *testing.T, name string) string {
	t.Helper()
	value := flag.Lookup(name).Value.String()
	if value == "" {
		t.Fatalf("no %s is named\nTry: make test-model ADDRESS=http://127.0.0.1:11434 MODEL=NAME", name)
	}
	return value
}

func newRepo(t *testing.T, files rig.Files) *rig.Repo {
	t.Helper()
	repo := rig.NewRepo(t, files)
	repo.Write(rig.Files{
		repo.Env["TEMPER_HOME"] + "/price.toml": "[models.'" +
			option(t, "model") + "']\ninput_per_mtok = 0\noutput_per_mtok = 0\n",
	})
	setup := repo.Temper("provider", "add", option(t, "provider"), "--address", option(t, "address"), "--model",
		option(t, "model"), "--temperature", "0")
	if setup.Exit != 0 {
		t.Fatal(setup)
	}
	return repo
}

func TestTasks(t *testing.T) {
	for _, c := range []struct {
		name, goal, file, before, check string
		// unseen is a check that the model is not shown.
		unseen string
	}{
		{
			"create", "Create the file greeting.txt with the single word hello in it.", "README", "Greetings.\n",
			`grep -qx hello greeting.txt`, `[ "$(cat greeting.txt)" = hello ]`,
		},
		{
			"fix", "add.sh should print the sum of its two arguments, but subtracts them. Fix it.", "add.sh",
			"echo $(($1 - $2))\n",
			`[ "$(sh add.sh 2 3)" = 5 ] && [ "$(sh add.sh 10 1)" = 11 ]`, `[ "$(sh add.sh 40 2)" = 42 ]`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			repo := newRepo(t, rig.Files{
				c.file: c.before, "test.sh": "#!/bin/sh\n" + c.check + " || { echo 'FAIL: " + c.file + "'; exit 1; }\n",
			})
			before := repo.State()
			receipt, outcome := repo.Receipt("run", c.goal, "--check", "./test.sh", "--max-iterations", "3",
				"--timeout", "5m")
			t.Logf("%s, verified %t, in %d iterations and %d s, with %d tokens in and %d out\n%s",
				receipt.Status, receipt.Verified, receipt.Iterations, receipt.DurationMS/1000, receipt.InputTokens,
				receipt.OutputTokens, outcome.Stderr)
			if receipt.Status == task.Errored || repo.State() != before {
				t.Error(outcome)
			}
			if receipt.Verified {
				repo.Sh("git checkout -q --detach " +
					receipt.Branch + "; git diff --quiet main -- test.sh; " + c.unseen)
			}
		})
	}
}

func TestASpecFitsItsSchemaOrIsNotWritten(t *testing.T) {
	repo := newRepo(t, rig.Files{"add.sh": "echo $(($1 + $2))\n"})
	outcome := repo.Temper("spec", "let add.sh take any number of arguments", "-o", "spec.md")
	t.Log(outcome)
	if outcome.Exit == 1 {
		repo.Sh("test ! -e spec.md")
	} else {
		t.Log(repo.Sh("grep -q Objective spec.md; cat spec.md"))
	}
}

func TestTooMuchInputIsAnErrorAndNotDropped(t *testing.T) {
	all := services.All()
	service := all[slices.IndexFunc(all, func(s llm.Service) bool { return s.Name == option(t, "provider") })]
	provider, err := service.Open(llm.Access{Address: option(t, "address")})
	if err != nil {
		t.Fatal(err)
	}
	// Ollama would drop the first message, and answer the last.
	request := llm.Request{
		Messages: []llm.Message{
			{Text: strings.Repeat("1 2 3 4 5\n", 60_000)}, {FromModel: true, Text: "Yes."}, {Text: "Say hello."},
		},
	}
	reply, err := llm.Client{Service: service, Provider: provider, Model: option(t, "model")}.Ask(t.Context(), request,
		func(task.Event) {})
	if failure, known := errors.AsType[*llm.Error](err); !known || failure.Kind != llm.TooLong {
		t.Errorf("%q: %v", reply.Text, err)
	}
}
