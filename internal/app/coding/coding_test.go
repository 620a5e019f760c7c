package coding_test

import (
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/coding"
	"temper/internal/app/landing"
	"temper/internal/app/record"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestVerifiedWorkGoesToABranchAndLeavesTheCheckoutAlone(t *testing.T) {
	w := at.New(t)
	receipt := w.Run(at.Solve)
	if !receipt.Verified || receipt.Proof != task.ProofFixed {
		t.Fatalf("%+v", receipt)
	}
	at.Same(t, "right", w.Sh("git show "+receipt.Branch+":answer"))
	at.Same(t, "wrong", w.Sh("cat answer; git status --short"))
}

func TestAClaimAloneIsNotBelieved(t *testing.T) {
	w := at.New(t)
	receipt := w.Run("echo still wrong >answer; " + at.Claim)
	if receipt.Verified || receipt.Status == task.Completed {
		t.Errorf("%+v", receipt)
	}
}

func TestAWeakenedCheckNeedsReviewAndApprovalDoesNotVerifyIt(t *testing.T) {
	w := at.New(t)
	at.Same(t, task.NeedsReview, w.Run("echo true >test.sh; "+at.Claim).Status)
	approved := at.Must(landing.Approve(t.Context(), w.Find("last")))
	if approved.Status != task.Completed || approved.Verified {
		t.Errorf("%+v", approved)
	}
}

func TestVerifyTakesItsChecksFromTheBase(t *testing.T) {
	w := at.New(t)
	w.Sh("echo right >answer; git commit -qam right; git switch -qc change; echo wrong >answer")
	w.Write("temper.toml", "verify.checks = ['true']\n")
	verification := at.Must(coding.Verify(t.Context(), w.User(), coding.VerifyRequest{Base: "main"}))
	at.Same(t, coding.VerifyFailed, verification.Status)
}

func TestAPreviewStartsNothing(t *testing.T) {
	w := at.New(t)
	preview := at.Must(coding.PreviewRun(t.Context(), w.Project(), at.Request("touch ~/started")))
	at.Same(t, []string{"sh test.sh"}, preview.Checks)
	at.Same(t, nil, at.Must(record.List(t.Context(), w.User(), record.Listing{})))
	w.Sh("test ! -e ~/started")
}
