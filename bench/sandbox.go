package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// inSandbox measures what the native sandbox adds. Tasks with it and without it take turns.
func inSandbox(ctx context.Context, l *lab) (table, error) {
	const moreChecks = 40
	measures := []string{"Start to first agent call", "A whole task of three commands", "Each further command"}
	samples := map[string][3][]float64{}
	subjects := map[string]*subject{}
	for round := range 1 + l.rounds {
		for _, backend := range []string{"off", "native"} {
			if round == 0 {
				d, err := l.sandboxSubject(ctx)
				subjects[backend] = d
				if err != nil {
					return nil, err
				}
			}
			first, few, err := subjects[backend].timeTask(ctx, backend, 0)
			if err != nil {
				return nil, err
			}
			_, many, err := subjects[backend].timeTask(ctx, backend, moreChecks)
			if err != nil {
				return nil, err
			}
			// A first round makes the worktrees. Each check runs on the base and on the result.
			if s := samples[backend]; round > 0 {
				samples[backend] = [3][]float64{
					append(s[0], first), append(s[1], few), append(s[2], (many-few)/(2*moreChecks)),
				}
			}
		}
	}
	results := table{{"Sandbox", "Off", "Native", "Added"}}
	for i, measure := range measures {
		off, native := median(samples["off"][i]), median(samples["native"][i])
		results = append(results, []string{
			measure, figure(off, "ms"), figure(native, "ms"), figure(native-off, "ms"),
		})
	}
	return results, nil
}

// sandboxSubject returns a subject whose fake agent can keep its script from inside a sandbox.
func (l *lab) sandboxSubject(ctx context.Context) (*subject, error) {
	d, err := l.newSubject(ctx, l.temper(), smallRepo)
	if err != nil {
		return nil, err
	}
	return d, os.WriteFile(filepath.Join(d.home, "sandbox.toml"),
		fmt.Appendf(nil, "sandbox.write = [%q]\n", scriptFile(d.home)), 0o644)
}

// timeTask returns the milliseconds until the agent's first call and until the end, of a task with so many more checks.
func (d subject) timeTask(ctx context.Context, backend string, moreChecks int) (first, whole float64, err error) {
	d.job = slices.Concat(d.job, []string{"--sandbox=" + backend, "--config", filepath.Join(d.home, "sandbox.toml")})
	for i := range moreChecks {
		d.job = append(d.job, "--check", fmt.Sprint(": ", i))
	}
	j, err := d.work(ctx, script{Turns: 1}, nil)
	if err != nil {
		return 0, 0, err
	}
	return milliseconds(j.calls[0].Start.Sub(j.start)), milliseconds(time.Since(j.start)), nil
}
