package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// verdicts times a task whose agent makes a wrong claim and then a right one, in runs of the suite. Beside the time
// that Temper took for faults it puts that of the language's own mutation tester, on the same change.
func verdicts(ctx context.Context, l *lab) (table, error) {
	results := table{{
		"Project", "The suite", "Wrong claim to findings", "Claim to proof", "Faults", "Peer", "Its faults", "Ratio",
	}}
	for _, s := range shops() {
		dir, err := l.build(ctx, builtProject{files: s.files(), build: s.build})
		if err != nil {
			return nil, err
		}
		start := time.Now()
		if err := finish(l.asCaller(ctx, dir, s.suite), nil); err != nil {
			return nil, err
		}
		suite := time.Since(start)
		j, err := l.timeClaims(ctx, dir, s, suite)
		if err != nil {
			return nil, err
		}
		inRuns := func(d time.Duration) string { return fmt.Sprintf("%.2f runs", d.Seconds()/suite.Seconds()) }
		row := []string{
			s.name, figure(suite.Seconds(), "s"), inRuns(j.toFindings), inRuns(j.toProof),
			j.faults + " in " + figure(j.planting.Seconds(), "s"), "", "", "",
		}
		if s.peer.name != "" {
			faults, took, err := l.timeMutator(ctx, dir, s)
			if err != nil {
				return nil, err
			}
			row[5], row[6] = s.peer.name, faults+" in "+figure(took.Seconds(), "s")
			row[7] = fmt.Sprintf("%.2f", j.planting.Seconds()/took.Seconds())
		}
		results = append(results, row)
	}
	return results, nil
}

// A judging is the times of one task's two verdicts.
type judging struct {
	toFindings, toProof, planting time.Duration
	faults                        string
}

// The agent notes when each turn starts and ends as the time of a file. Its first turn outlasts the run on the base,
// as a real agent's does.
const claimTwice = `if test -e "$0/claim1"; then turn=2; else turn=1; fi
touch "$0/start$turn"
test $turn = 2 || sleep "$1"
cp -R "$0/change$turn/." .
touch "$0/claim$turn"
echo '<promise>COMPLETE</promise>'`

var planted = regexp.MustCompile(`of (\d+) planted`)

func (l *lab) timeClaims(ctx context.Context, dir string, s shop, suite time.Duration) (j judging, err error) {
	notes := dir + "-notes"
	for folder, files := range map[string]map[string]string{"change1": s.change(6), "change2": s.change(5)} {
		if err := writeFiles(filepath.Join(notes, folder), files); err != nil {
			return j, err
		}
	}
	agent := fmt.Sprintf("sh -ec \"$CLAIM_TWICE\" %s %.0f", notes, 2*suite.Seconds())
	const task = `TEMPER_HOME=$1/state "$0" run "Give a discount" --sandbox=off --max-iterations 2 --agent-command "$2"`
	cmd := l.asCaller(ctx, dir, task, l.temper().program[0], notes, agent)
	var output timedLines
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "CLAIM_TWICE="+claimTwice), &output, &output
	if err := cmd.Run(); err != nil || !strings.Contains(output.String(), "new tests") {
		return j, fmt.Errorf("%s gets no proof (%w):\n%s", s.name, err, output.String())
	}
	end, times := time.Now(), map[string]time.Time{}
	for _, name := range []string{"claim1", "start2", "claim2"} {
		info, err := os.Stat(filepath.Join(notes, name))
		if err != nil {
			return j, err
		}
		times[name] = info.ModTime()
	}
	j.toFindings, j.toProof = times["start2"].Sub(times["claim1"]), end.Sub(times["claim2"])
	for i, line := range strings.Split(output.String(), "\n") {
		if found := planted.FindStringSubmatch(line); found != nil {
			j.faults, j.planting = found[1], output.ended[i].Sub(output.ended[i-1])
			return j, nil
		}
	}
	return j, fmt.Errorf("%s gets no faults:\n%s", s.name, output.String())
}

// timedLines is a program's output, with the time at which each line ended.
type timedLines struct {
	text  bytes.Buffer
	ended []time.Time
}

func (t *timedLines) Write(p []byte) (int, error) {
	for range bytes.Count(p, []byte("\n")) {
		t.ended = append(t.ended, time.Now())
	}
	return t.text.Write(p)
}

func (t *timedLines) String() string { return t.text.String() }

// timeMutator commits the change, and times the shop's peer on it.
func (l *lab) timeMutator(ctx context.Context, dir string, s shop) (faults string, took time.Duration, err error) {
	if err := writeFiles(dir, s.change(5)); err != nil {
		return "", 0, err
	}
	if err := finish(l.asCaller(ctx, dir, "git commit -qam change; "+s.peer.install), nil); err != nil {
		return "", 0, err
	}
	start := time.Now()
	output, err := l.asCaller(ctx, dir, s.peer.run, filepath.Join(l.source, ".tools")).CombinedOutput()
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w\n%s", s.peer.name, err, output)
	}
	took = time.Since(start)
	count := l.asCaller(ctx, dir, s.peer.count)
	count.Stdin = bytes.NewReader(output)
	output, err = count.Output()
	return strings.TrimSpace(string(output)), took, err
}
