package scope_test

import (
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/scope"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestPeekCreatesNothing(t *testing.T) {
	w := at.New(t)
	u := at.Must(scope.Peek(t.Context(), w.Caller))
	if u.Store != nil {
		t.Error("there is a store")
	}
	at.Same(t, w.Dir, u.Checkout.Root)
	w.Sh(`test ! -e "$TEMPER_HOME"`)
}

func TestAProjectsHookAppliesOnlyWhileItIsTheOneThatWasTrusted(t *testing.T) {
	w := at.New(t)
	w.Write("temper.toml", "hooks.pre_run = 'touch first'\n")
	at.Holds(t, scope.Untrusted(w.Project().Settings), "hooks.pre_run")

	w.Yes, w.Ask = true, func(string) bool { return false }
	at.Holds(t, scope.Untrusted(at.Must(w.User().Project(t.Context(), scope.Source{OfferTrust: true})).Settings),
		"pre_run")
	w.Ask = func(string) bool { return true }
	at.Must(w.User().Project(t.Context(), scope.Source{OfferTrust: true}))
	at.Same(t, "touch first", w.Project().Settings.Hooks.PreRun)

	w.Write("temper.toml", "hooks.pre_run = 'touch second'\n")
	at.Same(t, "", w.Project().Settings.Hooks.PreRun)
}

func TestSecretsOfTheEnvironmentAndOfDotEnvAreMasked(t *testing.T) {
	w := at.New(t)
	w.Env["DEPLOY_TOKEN"] = "from-the-environment-7731"
	w.Write(".env", "DB_PASSWORD=from-the-file-9082\n")
	masked := w.User().Mask("use from-the-environment-7731 and from-the-file-9082")
	at.Holds(t, masked, "use ", " and ", "!7731", "!9082")
}

func TestAPathMustLeadIntoTheProject(t *testing.T) {
	w := at.New(t)
	w.Sh("mkdir sub ../project-other; ln -s ../answer sub/inward; ln -s ../../project-other sub/outward")
	w.Dir += "/sub"
	u := w.User()
	at.Same(t, "answer", at.Must(u.FromTop("inward")))
	at.Same(t, ".", at.Must(u.FromTop("..")))
	for _, name := range []string{"outward", "../../project-other", "../.."} {
		_, err := u.FromTop(name)
		at.Refused(t, err, "outside this project")
	}
}
