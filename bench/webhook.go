package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	_ "modernc.org/sqlite" // To count what a killed server had stored.

	"temper/test/forge"
)

const webhookSecret = "bench-secret"

// delivering measures the GitHub App against the stand-in for GitHub.
func delivering(ctx context.Context, l *lab) (table, error) {
	const rate, seconds = 1000, 30
	hub := forge.New(forge.Options{})
	defer hub.Close()
	files := forge.Files{"temper.toml": fmt.Sprintf("verify.checks = [%q]\n", check)}
	for i := range smallRepo - 1 {
		files[fmt.Sprintf("src/%d.txt", i)] = strings.Repeat("a line\n", 20)
	}
	repo := hub.NewRepo("acme/shop", files, forge.RepoOptions{Private: true})
	d, err := l.sandboxSubject(ctx)
	if err != nil {
		return nil, err
	}
	key := filepath.Join(d.home, "key.pem")
	if err := os.WriteFile(key, hub.PrivateKey(), 0o600); err != nil {
		return nil, err
	}
	server := d.command(ctx, d.program[0], "serve", "--host=127.0.0.1", "--port=0", "--sandbox=native", "--config",
		filepath.Join(d.home, "sandbox.toml"))
	server.Env = append(server.Env, fmt.Sprint("APP_ID=", forge.AppID), "PRIVATE_KEY_PATH="+key,
		"WEBHOOK_SECRET="+webhookSecret,
		"ALLOWED_ACCOUNTS=acme", "GITHUB_API_URL="+hub.API, "TEMPER_HOME="+filepath.Join(d.home, "temper"))
	address, err := listening(server)
	if err != nil {
		return nil, err
	}
	kill := sync.OnceFunc(func() { _ = errors.Join(server.Process.Kill(), server.Wait()) })
	defer kill()
	hub.SetHook(address+"/webhook", webhookSecret)
	hub.Install(repo)

	starts, err := d.timeLabels(repo)
	if err != nil {
		return nil, err
	}
	// Each is an order, and is stored. Its sender turns out to have no write access, so no agent starts.
	stranger := repo.As("stranger")
	stranger.Label(stranger.OpenIssue("Flood", strings.Repeat("A line of the issue.\n", 50)), "temper:solve")
	deliveries := hub.Deliveries()
	payload := deliveries[slices.IndexFunc(deliveries, func(d forge.Delivery) bool {
		return d.Action == "labeled" && strings.Contains(string(d.Payload), "Flood")
	})].Payload
	before, err := d.countJobs()
	if err != nil {
		return nil, err
	}
	waits := flood(address+"/webhook", payload, rate, rate*seconds)
	kill()
	after, err := d.countJobs()
	if err != nil || len(waits) == 0 {
		return nil, errors.Join(err, errors.New("no delivery was acknowledged"))
	}
	slices.Sort(waits)
	p99, lost := waits[len(waits)*99/100], max(len(waits)-(after-before), 0)
	return table{
		{"GitHub App", "Measured"},
		{
			fmt.Sprintf("Deliveries of %d KB acknowledged, at %d a second for %d s", len(payload)>>10, rate, seconds),
			fmt.Sprint(len(waits)),
		},
		{
			"Time to acknowledge: median, p99", figure(median(waits), "ms") + ", " + figure(p99, "ms"),
		},
		{"Acknowledged, and lost to `kill -9`", fmt.Sprint(lost)},
		{
			"From label to agent, in the sandbox", figure(median(starts), "ms"),
		},
	}, nil
}

// listening starts a server, and returns its address.
func listening(server *exec.Cmd) (string, error) {
	log, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); said.WriteString(lines.Text() + "\n") {
		if _, rest, ok := strings.Cut(lines.Text(), "msg=listening address="); ok {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return strings.Fields(rest)[0], nil
		}
	}
	return "", errors.Join(errors.New("the server did not start:\n"+said.String()), server.Wait())
}

// timeLabels returns the milliseconds from each label to the agent's start. A first one makes the clone.
func (d *subject) timeLabels(repo *forge.Repo) (starts []float64, _ error) {
	dev := repo.Grant("dev", "write")
	for round := range 1 + d.lab.rounds {
		if err := (script{Turns: 1}).write(d.home); err != nil {
			return nil, err
		}
		number := dev.OpenIssue("Do the job", "")
		labelled := time.Now()
		dev.Label(number, "temper:solve")
		for (len(repo.Pulls()) <= round || len(repo.Issue(number).Labels) > 0) && time.Since(labelled) < time.Minute {
			time.Sleep(50 * time.Millisecond)
		}
		s, err := readScript(d.home)
		if err != nil || len(s.Calls) != 1 || len(repo.Pulls()) != round+1 {
			return nil, errors.Join(err, fmt.Errorf("the issue was not solved: %+v", repo.Comments(number)))
		} else if round > 0 {
			starts = append(starts, milliseconds(s.Calls[0].Start.Sub(labelled)))
		}
	}
	return starts, nil
}

// flood sends deliveries on a schedule that waits for no answer.
// It returns, for each that was acknowledged, the milliseconds from when it was due.
func flood(hook string, payload []byte, rate, count int) (waits []float64) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: rate}, Timeout: 10 * time.Second}
	var mu sync.Mutex
	var sending sync.WaitGroup
	start := time.Now()
	for i := range count {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(rate))
		time.Sleep(time.Until(due))
		sending.Go(func() {
			response, err := client.Do(forge.NewDelivery(hook, webhookSecret, "issues", forge.NewGUID(), payload))
			if err != nil {
				return
			}
			defer response.Body.Close()
			if _, err := io.Copy(io.Discard, response.Body); err == nil && response.StatusCode == http.StatusAccepted {
				mu.Lock()
				defer mu.Unlock()
				waits = append(waits, milliseconds(time.Since(due)))
			}
		})
	}
	sending.Wait()
	return waits
}

func (d *subject) countJobs() (count int, _ error) {
	db, err := sql.Open("sqlite", filepath.Join(d.home, "temper", "temper.db")+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow("SELECT count(*) FROM jobs").Scan(&count)
	return count, err
}
