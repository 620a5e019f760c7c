package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"temper/internal/proc"
	"temper/test/chromium"
)

// reviewing times the page of a large change, and measures what it and the whole patch add to the server.
func reviewing(ctx context.Context, l *lab) (table, error) {
	results := table{{"A task's page", "Sent", "Loaded in Chromium", "Added to the server", "With the whole patch"}}
	const (
		many  = `find src -type f | xargs sed -i '2s/a line/a changed line/'`
		large = `for i in $(seq 100); do seq -f "line %g of $i" 30000 >src/$i.txt; done`
		// The page of work that the judge has not seen has to search all of it for secrets.
		done, blocked = `; touch done; echo '<promise>COMPLETE</promise>'`, `; echo '<promise>BLOCKED</promise>'`
	)
	for _, change := range []struct{ name, agent string }{
		{"5,000 changed files", many + done}, {"The same, not judged", many + blocked},
		{"50 MB in 100 new files", large + done}, {"The same, not judged", large + blocked},
	} {
		row, err := reviewOne(ctx, l, change.agent)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", change.name, err)
		}
		results = append(results, append([]string{change.name}, row...))
	}
	return results, nil
}

func reviewOne(ctx context.Context, l *lab, agent string) ([]string, error) {
	d, err := l.newSubject(ctx, l.temper(), 5001)
	if err != nil {
		return nil, err
	}
	run := d.command(ctx, d.program[0], "run", "Change much", "--check", check, "--agent-command",
		"sh -c "+proc.Quote(agent))
	if err := finish(run, nil); err != nil && !strings.Contains(err.Error(), " blocked\n") {
		return nil, err
	}
	server := d.command(ctx, d.program[0], "serve", "--port=0", "--no-auth")
	address, err := listening(server)
	if err != nil {
		return nil, err
	}
	defer func() { _ = errors.Join(server.Process.Kill(), server.Wait()) }()
	if _, err := timeGet(address + "/"); err != nil {
		return nil, err
	}
	page, before := address+"/tasks/last", mostResident(server.Process.Pid)
	sent := make([]float64, l.rounds)
	for i := range sent {
		sent[i], err = timeGet(page)
		if err != nil {
			return nil, err
		}
	}
	loaded, err := d.timeLoads(ctx, page)
	if err != nil {
		return nil, err
	}
	forPage := mostResident(server.Process.Pid) - before
	_, err = timeGet(page + "/diff")
	return []string{
		figure(median(sent), "ms"), figure(median(loaded), "ms"), figure(forPage, "MB"),
		figure(mostResident(server.Process.Pid)-before, "MB"),
	}, err
}

// timeLoads returns the milliseconds from asking for a page to its load event.
func (d *subject) timeLoads(ctx context.Context, page string) (loads []float64, _ error) {
	tab, stop := chromium.Open(ctx, d.home)
	defer stop()
	for range 1 + d.lab.rounds {
		if err := chromedp.Do(tab, chromedp.Navigate("about:blank")); err != nil {
			return nil, err
		}
		// What the last page has left the server and the browser to do is no part of the next.
		time.Sleep(300 * time.Millisecond)
		start := time.Now()
		if err := chromedp.Do(tab, chromedp.Navigate(page)); err != nil {
			return nil, err
		}
		loads = append(loads, milliseconds(time.Since(start)))
	}
	// The first waits for the browser's processes to start.
	return loads[1:], nil
}

// mostResident returns the most memory that a process has held so far, in MB.
func mostResident(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/status")) // Had it ended, its requests would have failed.
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var most peak
	_, _ = fmt.Sscan(rest, &most)
	return most.megabytes()
}
