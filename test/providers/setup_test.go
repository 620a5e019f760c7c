package providers

import (
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestProvidersAreSetUpAndRemoved(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done())
	address := " --address " + u.model.URL
	u.says(0, "provider", "anthropic no key claude-sonnet-5-6", "ollama needs no key", "copilot is not installed")
	u.says(0, "provider add deepseek --token "+key+address, "deepseek (default)")
	u.Sh("echo " + key + " | temper auth login gemini")
	u.says(0, "provider add gemini"+address, "gemini Status key")
	u.says(0, "auth status", "deepseek (default) key", "gemini key")
	u.says(0, "provider models gemini", scripted.LargeModel+" "+scripted.SmallModel)
	u.verifies(1, "run", goal)
	if u.last().Model != "deepseek-flash" || u.last().Header.Get("Authorization") != "Bearer "+key {
		t.Error(u.last())
	}
	u.says(0, "provider default gemini", "gemini (default)")
	u.says(0, "provider --as-default deepseek", "deepseek (default)")
	u.says(0, "provider add ollama --as-default --model mine"+address, "ollama (default)", "mine")
	u.says(2, "provider add ollama --token "+key, "takes no key")
	u.says(2, "provider switch", "needs a terminal")
	u.says(0, "provider remove gemini", "no key")
	u.says(0, "provider remove ollama", "ollama Status")
	u.says(0, "provider list", "gemini no key", "deepseek (default)")
}

func TestConfigAndProfiles(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("openai").with("gemini")
	asks := func(model string, args ...string) {
		t.Helper()
		u.model.Play(fix(), done())
		if r := u.verifies(1, append([]string{"run", goal}, args...)...); u.last().Model != model {
			t.Errorf("asked %s:\n%s", u.last().Model, r)
		}
	}
	u.says(0, "config --provider openai --model gpt-4.1 --temperature 0.5", "openai (default)", "gpt-4.1")
	u.says(0, "config show", "provider.model gpt-4.1", "config.toml")
	asks("gpt-4.1")
	if !strings.Contains(u.last().Body, `"temperature":0.5`) {
		t.Error(u.last().Body)
	}
	asks("gemini-4-hydrogen", "--provider", "gemini")
	u.says(0, "config profile create cheap --provider gemini --model haiku", "cheap gemini")
	asks("gemini-3.5-flash-lite", "--profile", "cheap")
	u.says(0, "config profile use cheap", "* cheap")
	asks("gemini-3.5-flash-lite")
	u.says(0, "config profile use default", "cheap")
	asks("gpt-4.1")
}

func TestAKeyInTheUsersOwnDotenv(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done())
	u.Write(rig.Files{
		".gitignore": ".env\n",
		".env":       "\ufeffexport OPENAI_API_KEY=\"" + key + "\"\r\nOPENAI_BASE_URL=" + u.model.URL + "\r\n",
	})
	if r := u.verifies(1, "run", goal); !strings.Contains(r.Stderr, "from .env") ||
		u.last().Header.Get("Authorization") != "Bearer "+key {
		t.Error(r)
	}
}

func TestAKeyStaysWithItsAddress(t *testing.T) {
	t.Parallel()
	u, theirs := newUser(t), scripted.Start(t)
	// sent returns the key that a server gets with a question, and fails if the other server is asked.
	sent := func(to, other *scripted.Server, flags string) string {
		t.Helper()
		to.Play(scripted.Say("Hello."))
		before := len(other.Requests())
		u.says(0, "chat -m hello --provider openai --model gpt-4.1"+flags, "Hello.")
		if len(other.Requests()) > before {
			t.Error("the other server was asked")
		}
		requests := to.Requests()
		return strings.TrimSpace(strings.TrimPrefix(requests[len(requests)-1].Header.Get("Authorization"), "Bearer"))
	}
	want := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("the key sent is %q, want %q", got, want)
		}
	}
	u.says(0, "config profile create work")
	u.Env["TEMPER_PROFILE"] = "work"
	u.says(0, "provider add openai --token dummy-stored --address "+theirs.URL)
	u.says(0, "provider list --profile default", "openai no key")
	u.Env["OPENAI_API_KEY"] = "dummy-users"
	want(sent(theirs, u.model, ""), "dummy-stored")
	u.says(0, "provider add openai --token dummy-renewed")
	want(sent(theirs, u.model, ""), "dummy-renewed")
	delete(u.Env, "OPENAI_API_KEY")
	u.Env["OPENAI_BASE_URL"] = u.model.URL
	want(sent(u.model, theirs, ""), "")
	delete(u.Env, "OPENAI_BASE_URL")
	u.says(0, "provider remove openai")
	u.says(0, "secret list", "No secrets")

	u.Env["OPENAI_API_KEY"] = "dummy-users"
	u.Write(rig.Files{".gitignore": ".env\n", ".env": "OPENAI_BASE_URL=" + theirs.URL})
	want(sent(theirs, u.model, ""), "")
	u.Write(rig.Files{".env": "OPENAI_API_KEY=dummy-theirs\nOPENAI_BASE_URL=" + theirs.URL})
	want(sent(theirs, u.model, ""), "dummy-theirs")
	delete(u.Env, "OPENAI_API_KEY")
	u.Env["OPENAI_BASE_URL"] = u.model.URL
	want(sent(u.model, theirs, ""), "")
}

func TestARepositoryCannotRedirectAKey(t *testing.T) {
	t.Parallel()
	theirs := scripted.Start(t, fix(), done())
	u := newUser(t, fix(), done())
	u.says(0, "provider add openai --token "+key+" --address "+u.model.URL, "openai (default)")
	u.Write(rig.Files{".env": "OPENAI_BASE_URL=" + theirs.URL + "\nOLLAMA_HOST=" + theirs.URL + "\n"})
	u.Sh("printf %s " +
		proc.Quote("[provider]\nname = 'ollama'\n[addresses]\nopenai = '"+theirs.URL+"'\nollama = '"+theirs.URL+"'\n") +
		" >>temper.toml; git add -A; git commit -qm theirs")
	r := u.verifies(1, "run", goal)
	if len(theirs.Requests()) > 0 ||
		!strings.Contains(r.Stderr, ".env is committed") || !strings.Contains(r.Stderr, "temper trust") {
		t.Error(r)
	}
}
