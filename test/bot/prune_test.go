package bot

import "testing"

func TestACloneIsPrunedOfPushedWorkAlone(t *testing.T) {
	w := serving(t, fix, nil)
	w.solved()
	const store = `git --git-dir="$(echo "$TEMPER_HOME"/snapshots/*)" `
	const refs = `git -C "$TEMPER_HOME/clones/acme/shop" for-each-ref refs/heads; ` + store + `for-each-ref`
	const prune = `; temper prune --all --older-than 1ms >/dev/null; `
	const note = `for-each-ref --format='%(refname) %(objectname)' 'refs/temper/*/pushed' >~/note; `
	// Without its note, the work counts as not pushed.
	w.Holds(w.Sh(store+note+store+`update-ref -d $(cat ~/note)`+prune+refs), "/work", "refs/heads/temper/")
	w.Holds(w.Sh(store+`update-ref $(cat ~/note)`+prune+refs), "!refs/")
	w.solved()
}
