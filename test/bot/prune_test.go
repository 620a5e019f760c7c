package bot

import "testing"

func TestACloneIsPrunedOfPushedWorkAlone(t *testing.T) {
	w := serving(t, fix, nil)
	w.solved()
	const refs = `git -C "$TEMPER_HOME/clones/acme/shop" for-each-ref --format='%(refname)' refs/temper refs/heads`
	const prune = `; temper prune --all --older-than 1ms >/dev/null; `
	const clone = `git -C "$TEMPER_HOME/clones/acme/shop" `
	// Without its note, the work counts as not pushed.
	w.Holds(w.Sh(`note=$(`+refs+` | grep /pushed); echo $note $(`+clone+`rev-parse $note) >~/note; `+clone+`update-ref -d $note`+prune+refs), "/work", "refs/heads/temper/")
	w.Holds(w.Sh(clone+`update-ref $(cat ~/note)`+prune+refs), "!refs/")
	w.solved()
}
