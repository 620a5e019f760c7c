package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/chromedp/chromedp"

	"temper/internal/proc"
	"temper/test/chromium"
)

// serving times the API and the web dashboard on a full store, with an audit entry for each task.
func serving(ctx context.Context, l *lab) (table, error) {
	d, err := l.newSubject(ctx, l.temper(), smallRepo)
	if err != nil {
		return nil, err
	}
	if err := d.fill(ctx, storedTasks); err != nil {
		return nil, err
	}
	if err := d.fillChain(ctx, storedTasks); err != nil {
		return nil, err
	}
	server := d.command(ctx, d.program[0], "serve", "--port=0", "--no-auth")
	address, err := listening(server)
	if err != nil {
		return nil, err
	}
	defer func() { _ = errors.Join(server.Process.Kill(), server.Wait()) }()
	results := table{{"`serve`, with 100,000 tasks and as many audit entries", "Median"}}
	// The first has the chain checked. The second reports that check, and reads all else anew.
	for _, path := range []string{
		"/api/metrics/audit", "/api/metrics", "/api/runs", "/metrics", "/", "/overview", "/cost",
	} {
		samples := make([]float64, l.rounds)
		for i := range samples {
			samples[i], err = timeGet(address + path)
			if err != nil {
				return nil, err
			}
		}
		results = append(results, []string{"`GET " + path + "`", figure(median(samples), "ms")})
	}
	waits, err := d.timeEvents(ctx, address)
	if err != nil {
		return nil, err
	}
	return append(results, []string{"From an agent's line to an open page in Chromium: median, worst",
		figure(median(waits), "ms") + ", " + figure(slices.Max(waits), "ms")}), nil
}

func timeGet(url string) (float64, error) {
	start := time.Now()
	response, err := http.Get(url)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s: %s", url, text)
	}
	return milliseconds(time.Since(start)), err
}

// timeEvents has an agent in another process say lines, and returns the milliseconds until each is in the page's log.
func (d *subject) timeEvents(ctx context.Context, address string) (waits []float64, err error) {
	pipe := filepath.Join(d.home, "lines")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		return nil, err
	}
	lines, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	if err := finish(d.command(ctx, append(d.program, "run", "Talk", "--detach", "--sandbox=off", "--check", "true",
		"--agent-command", "cat "+proc.Quote(pipe))...), nil); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, finish(d.command(ctx, append(d.program, "cancel", "last")...), nil)) }()
	tab, stop := chromium.Open(ctx, d.home)
	defer stop()
	if err := chromedp.Do(tab, chromedp.Navigate(address+"/tasks/last")); err != nil {
		return nil, err
	}
	const shown = `new Promise((resolve, reject) => {
		const log = document.getElementById("log"), look = () => log.textContent.includes("LINE") && resolve(true);
		new MutationObserver(look).observe(log, {childList: true}); look(); ` +
		`setTimeout(reject, 10000, "LINE never came") })`
	for round := range 1 + d.lab.rounds {
		// The lines must not keep step with the server's looks at the store.
		time.Sleep(time.Duration(200+round*37%100) * time.Millisecond)
		line, start := fmt.Sprintf("line %d.", round), time.Now()
		fmt.Fprintln(lines, line)
		if _, err := chromedp.Run(tab,
			chromedp.Evaluate[bool](strings.ReplaceAll(shown, "LINE", line), chromedp.EvalAwaitPromise)); err != nil {
			return nil, err
		}
		waits = append(waits, milliseconds(time.Since(start)))
	}
	// The first waits for the agent to start.
	return waits[1:], nil
}
