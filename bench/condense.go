package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"temper/test/scripted"
)

const (
	firstError = "src/cart.ts(41,7): error TS2322: Type 'string' is not assignable to type 'number'."
	diagnosis  = `{"errorType":"build","summary":"A type error","rootCause":"cart.ts","suggestedFixes":[],` +
		`"affectedFiles":[],"confidence":1}`
)

// writeLog writes 100 MB as GitHub Actions would.
// The one real error is a third of the way in, and one line in so many logs another.
func writeLog(name string, noisy int) error {
	const size = 100 << 20
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	for written, line, failed := 0, 0, false; written < size; line++ {
		word := make([]byte, 8)
		for i := range word {
			word[i] = byte('a' + random.IntN(26))
		}
		text := fmt.Sprintf("\x1b[32mok\x1b[0m  packages/%s built in %dms", word, random.IntN(900))
		if written > size/3 && !failed {
			text, failed = firstError, true
		} else if line%noisy == 0 {
			text = fmt.Sprintf("ERROR request %s was turned down, as the test expects", word)
		}
		n, _ := fmt.Fprintf(out, "2026-03-01T10:00:00.%07dZ %s\n", line, text) // Flush has any error.
		written += n
	}
	fmt.Fprintln(out, "2026-03-01T10:59:00.0000000Z ##[error]Process completed with exit code 2.")
	return errors.Join(out.Flush(), file.Close())
}

// condensing times debug ci on a log of 100 MB, with a model that answers at once.
func condensing(ctx context.Context, l *lab) (table, error) {
	d, err := l.newSubject(ctx, l.temper(), 100)
	if err != nil {
		return nil, err
	}
	model, log := &scripted.Server{}, filepath.Join(d.home, "ci.log")
	server := httptest.NewServer(model)
	defer server.Close()
	model.Play(scripted.Say(diagnosis))
	t := table{{"`debug ci` on 100 MB", "Time", "Peak memory", "Request"}}
	for _, noisy := range []int{100, 1} {
		if err := writeLog(log, noisy); err != nil {
			return nil, err
		}
		var times, peaks []float64
		// Watching memory takes time, so the runs take turns.
		for round := range 2 * l.rounds {
			cmd := d.command(ctx, append(d.program, "debug", "ci", "--file", log)...)
			cmd.Env = append(cmd.Env, "ANTHROPIC_API_KEY=dummy-key", "ANTHROPIC_BASE_URL="+server.URL)
			var held peak
			var watch func(int)
			if round%2 == 0 {
				watch = held.sample
			}
			start := time.Now()
			if err := finish(cmd, watch); err != nil {
				return nil, err
			} else if watch != nil {
				peaks = append(peaks, held.megabytes())
			} else {
				times = append(times, milliseconds(time.Since(start)))
			}
		}
		request := model.Requests()[len(model.Requests())-1]
		if !request.Mentions(firstError) {
			return nil, errors.New("the model did not get the first real error")
		}
		kilobytes := float64(len(request.Body)) / 1024
		t = append(t, []string{
			fmt.Sprintf("%d%% of lines log an error", 100/noisy), figure(median(times), "ms"),
			figure(median(peaks), "MB"), figure(kilobytes, "KB"),
		})
	}
	return t, nil
}
