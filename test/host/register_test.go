package host

import (
	"bufio"
	"bytes"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/joho/godotenv"

	"temper/internal/forge/github"
	"temper/test/forge"
	"temper/test/rig"
)

// A creation is temper app create, waiting for the browser.
type creation struct {
	t      *testing.T
	cmd    *exec.Cmd
	page   string
	stdout bytes.Buffer
	stderr *bufio.Reader
}

func create(t *testing.T, r *rig.Repo, args ...string) *creation {
	t.Helper()
	c := &creation{t: t, cmd: r.Command(append([]string{"app", "create"}, args...)...)}
	c.cmd.Stdout = &c.stdout
	stderr, err := c.cmd.StderrPipe()
	if err != nil || c.cmd.Start() != nil {
		t.Fatal("app create did not start", err)
	}
	t.Cleanup(func() { _ = c.cmd.Process.Kill() })
	c.stderr = bufio.NewReader(stderr)
	_, _ = c.stderr.ReadString('\n')
	line, _ := c.stderr.ReadString('\n')
	c.page = strings.TrimSpace(line)
	return c
}

func (c *creation) wait() rig.Outcome {
	stderr, _ := io.ReadAll(c.stderr)
	_ = c.cmd.Wait()
	return rig.Outcome{Exit: c.cmd.ProcessState.ExitCode(), Stdout: c.stdout.String(), Stderr: string(stderr)}
}

// visit gets a page, or with a form posts that, and returns the text and the address at which the browser ends up.
func (c *creation) visit(address string, form url.Values, status int) (text, at string) {
	c.t.Helper()
	get := http.Get
	if form != nil {
		get = func(address string) (*http.Response, error) { return http.PostForm(address, form) }
	}
	response, err := get(address)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		c.t.Fatalf("%s: %s\n%s", address, response.Status, body)
	}
	return string(body), response.Request.URL.String()
}

// submit does what the page's script does.
func (c *creation) submit(status int) (at string) {
	c.t.Helper()
	page, _ := c.visit(c.page, nil, http.StatusOK)
	form := regexp.MustCompile(`action="([^"]*)".*name="manifest" value="([^"]*)"`).FindStringSubmatch(page)
	_, at = c.visit(html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}}, status)
	return at
}

func withGitHub(t *testing.T, options forge.Options) (*rig.Repo, *forge.Server) {
	t.Helper()
	t.Parallel()
	r, hub := rig.NewRepo(t, nil), forge.New(options)
	r.Env["GITHUB_API_URL"] = hub.API
	t.Cleanup(func() {
		hub.Close()
		same(t, strings.Join(hub.Faults(), "\n"), "")
	})
	return r, hub
}

func TestAnAppIsCreated(t *testing.T) {
	r, hub := withGitHub(t, forge.Options{})
	c := create(t, r, "--org", "acme", "--name", "Shop Bot", "--url", "https://bot.example.com/")
	here, _, _ := strings.Cut(c.page, "?")
	c.visit(here, nil, http.StatusForbidden)
	c.visit(here+"created?code=planted&state=guessed", nil, http.StatusForbidden)
	if requests := hub.Requests(); len(requests) > 0 {
		t.Fatalf("a wrong state led to %v", requests)
	}
	hub.Refuse(forge.BadGateway, 1, "/conversions")
	c.visit(c.submit(http.StatusBadGateway), nil, http.StatusOK)
	dir := filepath.Join(r.Env["TEMPER_HOME"], "apps", "shop-bot")
	want(t, c.wait(), 0, dir, "/apps/shop-bot/installations/new")

	asked := hub.Registrations()[0]
	same(t, asked.Hook.URL, "https://bot.example.com/webhook")
	same(t, cmp.Diff(forge.Permissions(github.Permissions()), asked.Permissions)+
		cmp.Diff(github.Events(), asked.Events), "")
	same(t, r.Sh(`cd "$TEMPER_HOME"/apps; ls -ld shop-bot shop-bot/* | cut -c 1-10`),
		"drwx------\n-rw-------\n-rw-------")
	variables, _ := godotenv.Read(filepath.Join(dir, "temper.env"))
	same(t, cmp.Diff(map[string]string{
		"APP_ID": "4242", "PRIVATE_KEY_PATH": filepath.Join(dir, "app.pem"), "WEBHOOK_SECRET": asked.WebhookSecret,
		"ALLOWED_ACCOUNTS": "acme", "GITHUB_API_URL": hub.API,
	}, variables), "")
	r.Env = r.Env.With(variables)
	want(t, r.Temper("doctor"), 0, "shop-bot, with all permissions and events")

	// Another of the same name, as on another GitHub, replaces nothing.
	before := r.Sh(`cat "$TEMPER_HOME"/apps/shop-bot/*`)
	c = create(t, r, "--name", "Shop Bot")
	c.submit(http.StatusOK)
	want(t, c.wait(), 0, "/apps/app-", "make the webhook active")
	same(t, r.Sh(`cat "$TEMPER_HOME"/apps/shop-bot/*`), before)
	if *hub.Registrations()[1].Hook.Active {
		t.Error("a webhook without an address is active")
	}
}

func TestANameStaysTextAndGivingUpLeavesNothing(t *testing.T) {
	r, _ := withGitHub(t, forge.Options{})
	want(t, r.Temper("app", "create", "--url", "bot.example.com"), 2, "is not a server's address")
	c := create(t, r, "--name", `"><b>`, "--org", `"><b>`)
	if page, _ := c.visit(c.page, nil, http.StatusOK); strings.Contains(page, "<b>") {
		t.Error(page)
	}
	_ = c.cmd.Process.Signal(os.Interrupt)
	want(t, c.wait(), 130)
	same(t, r.Sh(`ls -A "$TEMPER_HOME"/apps`), "")
}

func TestDoctorNamesWhatTheAppLacks(t *testing.T) {
	r, hub := withGitHub(t, forge.Options{
		Permissions: forge.Permissions{"contents": "read", "actions": "write"}, Events: []string{"issues"},
	})
	r.Write(rig.Files{"key.pem": string(hub.PrivateKey())})
	r.Env["APP_ID"] = "4242"
	want(t, r.Temper("doctor"), 0, "PRIVATE_KEY_PATH is not set")
	r.Env["PRIVATE_KEY_PATH"], r.Env["WEBHOOK_SECRET"], r.Env["ALLOWED_ACCOUNTS"] = "key.pem", "a-long-secret", "acme"
	got := r.Temper("doctor")
	want(t, got, 1, "broken   temper lacks the permission contents: write",
		"missing  temper lacks the permission actions_variables", "lacks the event check_run")
	if strings.Contains(got.Stdout, "actions: read") || strings.Contains(got.Stdout, "event issues") {
		t.Error(got)
	}
	r.Env["APP_ID"] = "1"
	want(t, r.Temper("doctor"), 1, "does not accept the App's id and key")
}
