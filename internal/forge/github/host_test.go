package github

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"temper/internal/forge"
	"temper/internal/proc"
)

// withPrograms returns the hosts of some variables, and a gh and an ssh that answer from fixed settings.
func withPrograms(t *testing.T, variables string) Hosts {
	t.Helper()
	bin := t.TempDir()
	for name, script := range map[string]string{
		// As the real one does, it prefers any variable to what it has stored.
		"gh": `token=$GH_ENTERPRISE_TOKEN$GITHUB_ENTERPRISE_TOKEN$GH_TOKEN$GITHUB_TOKEN
			[ "$4" = known.example ] && token=${token:-stored}; [ "$token" ] && echo "$token"`,
		"ssh": `case $3 in work) echo hostname ssh.github.com ;; *) echo "hostname $3" ;; esac`,
	} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return Hosts{proc.ParseEnv(append(strings.Fields(variables), "PATH="+bin))}
}

func TestATokenIsForOneHost(t *testing.T) {
	const workflow = "GITHUB_API_URL=https://a.example/api/v3 GITHUB_SERVER_URL=https://a.example GITHUB_TOKEN=job "
	hosts := []string{"github.com", "a.example", "b.example", "acme.ghe.com", "known.example"}
	for variables, want := range map[string]string{
		"":                          "- - - - stored",
		"GITHUB_TOKEN=x":            "x - - - stored",
		"GITHUB_TOKEN=x GH_TOKEN=y": "y - - - stored",
		"GH_ENTERPRISE_TOKEN=e":     "- - - - stored",
		"GH_HOST=A.example GH_ENTERPRISE_TOKEN=e GH_TOKEN=x":     "x e - - stored",
		"GH_HOST=https://a.example/ GITHUB_ENTERPRISE_TOKEN=e":   "- e - - stored",
		"GH_HOST=acme.ghe.com GH_TOKEN=x GITHUB_TOKEN=y":         "- - - x stored",
		"GITHUB_API_URL=https://api.acme.ghe.com GITHUB_TOKEN=x": "- - - x stored",
		"GITHUB_SERVER_URL=https://a.example GITHUB_TOKEN=x":     "- x - - stored",
		workflow: "- job - - stored",
		workflow + "GH_HOST=b.example GH_ENTERPRISE_TOKEN=e": "- job e - stored",
		workflow + "GH_HOST=github.com GH_TOKEN=x":           "x job - - stored",
	} {
		hs := withPrograms(t, variables)
		var got []string
		for _, name := range hosts {
			token, err := hs.token(t.Context(), hs.named(name))
			if err != nil {
				token = "-"
			}
			got = append(got, token)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with %q, %s get %s, want %s", variables, hosts, got, want)
		}
	}
}

func TestARepositoryKeepsItsHost(t *testing.T) {
	hs := withPrograms(t, "GITHUB_API_URL=http://own.example:8080/api/v3/")
	for text, want := range map[string]string{
		"o/r":                                "",
		"a.example/o/r":                      "https://a.example/api/v3",
		"https://WWW.GitHub.com:443/o/r.git": "https://api.github.com",
		"https://github.com.a.example/o/r":   "https://github.com.a.example/api/v3",
		"https://github.com@a.example/o/r/":  "https://a.example/api/v3",
		"http://a.example:8443/o/r":          "https://a.example:8443/api/v3",
		"https://acme.ghe.com/o/r":           "https://api.acme.ghe.com",
		"git@github.com:o/r.git":             "https://api.github.com",
		"work:o/r":                           "https://api.github.com",
		"ssh://git@ssh.github.com:443/o/r":   "https://api.github.com",
		"ssh://git@a.example:2222/o/r.git":   "https://a.example/api/v3",
		"git@own.example:o/r":                "http://own.example:8080/api/v3",
		"http://own.example:8080/o/r":        "http://own.example:8080/api/v3",
		"https://own.example/o/r":            "https://own.example/api/v3",
		"file:///srv/git/o/r.git":            "",
	} {
		at, found := hs.locate(t.Context(), text)
		if !found || at.host.API != want || at.name.String() != "o/r" {
			t.Errorf("%s is %+v, want it at %q", text, at, want)
		}
	}
}

func TestNoRedirectTakesATokenElsewhere(t *testing.T) {
	var signed atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			signed.Add(1)
		}
		// With this, git goes on to a second request.
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		_, _ = w.Write([]byte("000eversion 2\n000cls-refs\n0000"))
	}))
	defer elsewhere.Close()
	var asked atomic.Int32
	home := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		http.Redirect(w, r, elsewhere.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	defer home.Close()
	repo, err := newRepo(home.URL, forge.RepoName{Owner: "o", Repo: "r"}, fixedToken("dummy"), &rateLimit{})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = repo.Issue(t.Context(), 1) // The answer is no issue.
	login, err := repo.GitLogin(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	env := login.Env(home.URL + "/o/r.git")
	git := exec.CommandContext(t.Context(), "git", "ls-remote", home.URL+"/o/r.git")
	git.Dir, git.Env = t.TempDir(), env.With(proc.Env{"GIT_CONFIG_NOSYSTEM": "1"}).List()
	said, _ := git.CombinedOutput()
	if asked.Load() != 2 || signed.Load() > 0 {
		t.Errorf("%d requests, and %d took the token elsewhere\n%s", asked.Load(), signed.Load(), said)
	}
}
