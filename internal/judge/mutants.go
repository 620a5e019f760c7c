package judge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/judge/fault"
	"temper/internal/task"
)

// A planted is a fault that was tried and built.
type planted struct {
	fault.Fault
	caught bool
	// mustBeCaught is true if its function gives no proof otherwise.
	mustBeCaught bool
	// proof is the kind of the witness that caught it, if one did.
	proof task.Proof
}

// mostForProof bounds the faults that are planted after the time is up, while the proof is still open.
const mostForProof = 12

// plantFaults breaks the changed code in one way after another. Each fault meets the witnesses, and if it survives
// them the other tests that reach it.
func (e *evaluation) plantFaults(ctx context.Context, w witnesses) (results []planted, err error) {
	faults := e.faults(ctx, w)
	if len(faults) == 0 {
		return nil, nil
	}
	probes, err := e.probes(ctx, w)
	if err != nil || len(probes) == 0 {
		return nil, err
	}
	counts := task.Mutants{}
	for i, f := range faults {
		// The finer fault that follows an emptied function may yet take its proof away.
		isOpen := !w.isEmpty() && i < mostForProof && (proofAmong(results) == "" || e.seemsTested(f) ||
			f.Kind == fault.WrongResult && proofAmong(append(slices.Clip(results), planted{Fault: f})) == "")
		if isUnreached(results, f) {
			continue
		}
		r, inTime, err := e.plantUntilCaught(ctx, probes, f, isOpen)
		if err != nil {
			return nil, err
		}
		if !inTime {
			counts.Untried++
		}
		if !inTime || !r.built {
			continue
		}
		// A check that could name no failing test without the change is a witness as a whole.
		wholeChecks := slices.DeleteFunc(r.checks, func(command string) bool { return w.proofs[command] == "" })
		results = append(results, planted{
			Fault: f, caught: r.caught, proof: w.proofBy(append(r.by, wholeChecks...)),
			mustBeCaught: e.mustBeCaught(f),
		})
		counts.Tried++
		if r.caught {
			counts.Caught, e.noticed[f.File] = counts.Caught+1, true
		} else {
			f.Change = e.Mask(f.Change)
			counts.Survivors = append(counts.Survivors, f.Fault)
		}
	}
	if counts.Tried > 0 {
		e.verdict.Mutants = &counts
		e.Report(task.Event{Kind: task.EventCheck, Text: counts.String()})
	}
	return results, nil
}

// plantUntilCaught has a fault meet one probe after another, while there is time for that or it must.
func (e *evaluation) plantUntilCaught(
	ctx context.Context, probes []*probe, f fault.Fault, must bool,
) (r reaction, inTime bool, err error) {
	for _, p := range probes {
		if !e.hasTime(ctx, p) && !must {
			return r, false, nil
		}
		r, err = e.plant(ctx, p, f)
		if err != nil || r.caught || !r.built {
			break
		}
	}
	return r, true, err
}

func (p planted) isIn(f fault.Fault) bool { return p.File == f.File && p.Function == f.Function }

// isUnreached reports whether a line's function has been broken as a whole in every way, and no test has noticed.
func isUnreached(results []planted, f fault.Fault) bool {
	within := slices.DeleteFunc(slices.Clone(results), func(p planted) bool { return !p.isIn(f) })
	return f.Kind == fault.WrongLine && len(within) > 0 && within[0].Kind == fault.Emptied &&
		!slices.ContainsFunc(within, func(p planted) bool { return p.caught })
}

// faults returns those for the change: whole functions before lines, and first those that the witnesses name.
func (e *evaluation) faults(ctx context.Context, w witnesses) (faults []fault.Fault) {
	for _, edit := range e.survey.Code {
		if syntax, _ := e.stacks().SyntaxOf(edit.Path()); e.needsCheck(edit.Path()) {
			faults = append(faults, fault.In(syntax, edit)...)
		}
	}
	var tests strings.Builder
	for _, file := range w.only.files() {
		tests.WriteString(e.trees.files(ctx, e.tree()).Read(file))
	}
	ranks := map[code.Function]int{}
	for _, f := range faults {
		if _, known := ranks[f.Function]; !known {
			ranks[f.Function] = 1
			if strings.Contains(tests.String(), f.Function.Name) {
				ranks[f.Function] = 0
			}
		}
	}
	slices.SortStableFunc(faults, func(a, b fault.Fault) int {
		return cmp.Or(cmp.Compare(a.Kind/fault.WrongLine, b.Kind/fault.WrongLine), ranks[a.Function]-ranks[b.Function])
	})
	return faults
}

// probes returns the witnesses, and then the tests that reach the change. A script that is no witness is in neither,
// as each fault would cost the whole of it.
func (e *evaluation) probes(ctx context.Context, w witnesses) (probes []*probe, err error) {
	if !w.isEmpty() {
		p := &probe{trial: trial{tree: e.tree(), checks: e.withBuilds(e.checks, w.checks()), only: w.only}}
		if err := e.runControl(ctx, p); err != nil {
			return nil, err
		}
		// Another test that stops a run early could keep the few witnesses from speaking.
		const many = 50
		p.stopAtFailure = p.control.passed() && (w.areAllOf(p.control) || len(w.proofs) > many)
		probes = append(probes, p)
	}
	files, err := e.relatedTests(ctx, e.tree())
	if err != nil {
		return nil, err
	}
	var checks []string
	for _, r := range e.result.Runs {
		if r.Report.Ran() > 0 && !r.Excused {
			checks = append(checks, r.Command)
		}
	}
	hasMore := false
	for _, r := range e.result.Runs {
		for _, tests := range e.tests.testsIn(ctx, e.tree(), r, files) {
			hasMore = hasMore || slices.ContainsFunc(tests, func(test string) bool { return w.proofs[test] == "" })
		}
	}
	if len(checks) > 0 && (w.isEmpty() || hasMore && w.only != nil) {
		t := trial{tree: e.tree(), checks: e.withBuilds(e.checks, checks), stopAtFailure: true}
		t.only = wholeFiles(e.tests.filesWithTests(ctx, e.tree(), e.result.Runs, files))
		if !w.isEmpty() && !slices.ContainsFunc(e.survey.Code, e.reachesOldTests) {
			t.only = e.changedTests(e.tests.filesWithTests(ctx, e.tree(), e.result.Runs, e.survey.Paths)).with(w.only)
		}
		if w.isEmpty() || !maps.EqualFunc(t.only, w.only.with(nil), slices.Equal) {
			probes = append(probes, &probe{trial: t})
		}
	}
	return probes, nil
}

// reachesOldTests reports whether an edit does more than add functions, which no test that stays as it is can call.
func (e *evaluation) reachesOldTests(edit code.Edit) bool {
	syntax, _ := e.stacks().SyntaxOf(edit.Path())
	return len(edit.Removed()) > 0 || slices.ContainsFunc(edit.Added(), func(line code.Line) bool {
		fn, isWithin := edit.After.FunctionAt(line.Tokens[len(line.Tokens)-1].At)
		_, isOld := edit.Before.Named(fn.Name)
		return (isOld || !isWithin) && !syntax.IsImport(line)
	})
}

// proofAmong returns the proof that planted faults bear out, or "". A witness must catch a fault in some function.
// And since a test that only asks for any result catches an emptied one, some test must catch a finer fault there too,
// if there is any.
func proofAmong(results []planted) task.Proof {
	for _, p := range results {
		finer := slices.DeleteFunc(slices.Clone(results), func(other planted) bool {
			return other.Kind == fault.Emptied || !other.isIn(p.Fault)
		})
		isCaught := func(other planted) bool { return other.caught }
		isIgnored := func(other planted) bool { return other.mustBeCaught && !other.caught }
		if p.proof != "" && (len(finer) == 0 || slices.ContainsFunc(finer, isCaught)) &&
			!slices.ContainsFunc(finer, isIgnored) {
			return p.proof
		}
	}
	return ""
}
