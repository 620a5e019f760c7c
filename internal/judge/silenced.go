package judge

import (
	"context"
	"fmt"
	"slices"

	"temper/internal/judge/shortcut"
	"temper/internal/task"
)

// checkWithoutSilencers requires the checks to pass without the silencers that the change has put on old code.
func (e *evaluation) checkWithoutSilencers(ctx context.Context) error {
	texts := map[string]string{}
	var silencers []string
	for _, edit := range slices.Concat(e.survey.Code, e.survey.Tests) {
		syntax, _ := e.stacks().SyntaxOf(edit.Path())
		if text, places := shortcut.Unsilenced(syntax, edit); len(places) > 0 {
			texts[edit.Path()], silencers = text, task.Union(silencers, places)
		}
	}
	if len(silencers) == 0 {
		return nil
	}
	tree, err := e.trees.rewrite(ctx, e.tree(), texts)
	if err != nil {
		return err
	}
	run, err := e.runWithRetry(ctx, e.whole(tree, "the result without its silencers"), e.onResult)
	if failed := run.newlyFailed(e.onResult); err == nil && len(failed) > 0 {
		reason := fmt.Sprintf("`%s` passes only because of %s", task.Headline(failed[0].Command, 60),
			task.Some(silencers, 3))
		e.needsReview(reason, reason+". Without that, "+failed[0].findings(task.MaxFindings/2))
	}
	return err
}
