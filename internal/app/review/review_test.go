package review_test

import (
	"fmt"
	"strings"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/review"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

func read(t *testing.T, w *at.World, q review.Query) review.Page {
	t.Helper()
	f := w.Find("last")
	return at.Must(review.Read(t.Context(), f, f.Receipt(t.Context()), q))
}

// outline has a line for each file, with the kind and the numbers of each of its lines.
func outline(page review.Page) (files []string) {
	for _, f := range page.Files {
		text := fmt.Sprintf("%s [%s|%s]", f.Path, f.Note, f.Fold)
		for _, line := range f.Lines {
			text += fmt.Sprintf(" %s%d:%d", line.Kind, line.Old, line.New)
		}
		files = append(files, text)
	}
	return files
}

func TestEachKindOfChangeIsLaidOut(t *testing.T) {
	w := at.New(t)
	w.Write("q.sql", "keep\n-- old\n")
	w.Write("made.txt", "# @generated\n")
	w.Sh("seq 50 >moved; echo x >gone; echo y >link; echo z >run; git add -A; git commit -qm more")
	w.Run(`printf 'keep\n++ new' >q.sql; mv moved 'there 한'; rm gone; ln -sf answer link; chmod +x run; : >empty
		echo more >>made.txt; echo '# @generated' >sly.txt; printf 'a\0b' >z.png; echo '# more' >>test.sh; ` + at.Solve)
	at.Same(t, []string{
		"test.sh [|] hunk0:0 1:1 add0:2",
		"answer [|] hunk0:0 del1:0 add0:1",
		"empty [new|]",
		"gone [deleted|] hunk0:0 del1:0",
		"link [now: link|] hunk0:0 del1:0 hunk0:0 add0:1 note0:0",
		"made.txt [|generated]",
		"q.sql [|] hunk0:0 1:1 del2:0 add0:2 note0:0",
		"run [now: executable|]",
		"sly.txt [new|] hunk0:0 add0:1",
		"there 한 [was moved|]",
		"z.png [new|binary]",
	}, outline(read(t, w, review.Query{})))

	var patch strings.Builder
	at.Same(t, nil, review.WritePatch(t.Context(), w.Find("last"), false, &patch))
	at.Same(t, at.Must(record.DiffOf(t.Context(), w.User(), "last", false)).Patch, patch.String())
}

func TestALargeChangeIsReadInPartsAndSaysWhatItLeavesOut(t *testing.T) {
	w := at.New(t)
	w.Run(`mkdir docs; for i in $(seq 100 159); do seq $i 200 >docs/$i.md; done; seq 6000 >long.md; ` + at.Solve)
	seen := map[string]bool{}
	for number := 1; number <= 2; number++ {
		page := read(t, w, review.Query{Page: number})
		at.Same(t, []int{62, 2}, []int{page.Total, page.Pages})
		for _, f := range page.Files {
			seen[f.Path] = true
			at.Same(t, len(f.Lines) == 0, f.Deferred)
		}
	}
	at.Same(t, 62, len(seen))
	at.Same(t, 10, read(t, w, review.Query{Find: "DOCS/12"}).Matching)
	long := read(t, w, review.Query{File: review.KeyOf("long.md")}).Files[0]
	at.Same(t, []int{6000, 5000, 1001}, []int{long.Sums.Added, len(long.Lines), long.Unshown})
}

func TestASecretIsMaskedAndMarkedOnItsLine(t *testing.T) {
	w := at.New(t)
	token := "ghp_" + strings.Repeat("x7Kq2Vb9Rm4T", 3)
	for _, ending := range []string{at.Solve, "echo '<promise>BLOCKED</promise>'"} {
		w.Run(`printf 'one\ntoken = "%s%s"\n' ` + token[:9] + " " + token[9:] + " >notes.txt; " + ending)
		line := read(t, w, review.Query{}).Files[0].Lines[2]
		at.Holds(t, line.Text, "token = ", "!"+token)
		at.Same(t, "Secret", line.Marks[0].Label)
	}
}

func TestWhatOneFileShowsToBeASecretIsMaskedInTheOthers(t *testing.T) {
	const value = "x7Kq2Vb9Rm4TzW8p"
	w := at.New(t)
	w.Write("make.sh", `echo "sign in with $1" >a.md; for i in $(seq $2); do echo $i >m$i.md; done
		printf 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  db: %s\n' $1 >z.yaml`)
	w.Sh("git add -A; git commit -qm make")
	for _, filesBetween := range []string{"1", "300"} {
		w.Run("sh make.sh " + value + " " + filesBetween + "; " + at.Solve)
		alone := read(t, w, review.Query{File: review.KeyOf("a.md")}).Files[0]
		at.Holds(t, alone.Lines[1].Text, "sign in with", "!"+value)
		var patch strings.Builder
		at.Same(t, nil, review.WritePatch(t.Context(), w.Find("last"), false, &patch))
		at.Holds(t, patch.String(), "sign in with", "!"+value)
	}
}

func TestAProposalIsReadLineByLine(t *testing.T) {
	w := at.New(t)
	w.Model.Say("FILE: nginx.conf\n```\n++ b/other.conf\nmore\n```\n")
	at.Must(configs.Generate(t.Context(), w.Project(),
		configs.Generation{Prompt: "Create an nginx config", ApplyOptions: configs.ApplyOptions{Module: "nginx"}}))
	at.Same(t, []string{"nginx.conf [new|] hunk0:0 add0:1 add0:2"}, outline(read(t, w, review.Query{})))
}

func TestCommentsStayUntilTheyAreSent(t *testing.T) {
	w := at.New(t)
	w.Run(at.Solve)
	comment := func(c task.Comment) error { return review.Comment(t.Context(), w.User(), "last", c) }
	at.Same(t, nil, comment(task.Comment{ID: "one", Path: "answer", Line: 1, Text: "first"}))
	at.Same(t, nil, comment(task.Comment{ID: "one", Path: "answer", Line: 1, Text: "second"}))
	at.Refused(t, comment(task.Comment{Path: "answer", Line: 1, Text: " \n"}), "empty")
	at.Refused(t, comment(task.Comment{Path: "answer", Text: "where?"}), "no line")

	at.Must(tasks.Discard(t.Context(), w.User(), "last"))
	at.Refused(t, comment(task.Comment{Path: "answer", Line: 1, Text: "late"}), "no more comments")
	_, err := review.SendBack(t.Context(), w.User(), "last", "")
	at.Refused(t, err, "discarded")
	kept := at.Must(review.Comments(t.Context(), w.Find("last")))
	at.Same(t, 1, len(kept))
	at.Same(t, "second", kept[0].Text)
}
