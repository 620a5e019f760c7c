package github

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"temper/internal/task"
)

// A Manifest asks for a new App.
type Manifest struct {
	// Name may be empty, since GitHub's page asks for one. Organization is empty for the user's own account.
	Name, Organization string
	// Hook is where deliveries go. Without one, the App's webhook starts switched off.
	Hook string
}

// Credentials are what GitHub tells once, and never again, of a new App.
type Credentials struct {
	Description
	Owner struct {
		Login string `json:"login"`
	} `json:"owner"`
	Key           string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
}

// Register makes an App by GitHub's manifest flow. It calls visit with the address of a page on loopback,
// which a person must open in a browser, and waits until GitHub has sent them back there.
func Register(ctx context.Context, apiURL string, m Manifest, visit func(page string)) (Credentials, error) {
	client, err := newClient(apiURL, fixedToken(""), &rateLimit{})
	if err != nil {
		return Credentials{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Credentials{}, fmt.Errorf("listen for the browser: %w", err)
	}
	// Other users and pages can reach the port too. Only those who have the state are served.
	here, state := "http://"+listener.Addr().String(), rand.Text()
	tooLate := &task.Problem{Cause: "GitHub's hour for making an App has passed", Try: "temper app create"}
	ctx, finish := context.WithTimeoutCause(ctx, time.Hour, tooLate)
	defer finish()

	var converting sync.Mutex
	var made Credentials
	convert := func(code string) error {
		converting.Lock()
		defer converting.Unlock()
		path := "app-manifests/" + url.PathEscape(code) + "/conversions"
		request, err := client.NewRequest(ctx, http.MethodPost, path, nil)
		if err == nil && made.Key == "" {
			_, err = client.Do(request, &made)
		}
		return err
	}
	serve := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if subtle.ConstantTimeCompare([]byte(r.FormValue("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the address that temper app create gave.", http.StatusForbidden)
			return
		}
		if r.URL.Path != "/created" {
			fmt.Fprint(w, m.page(webURL(apiURL), here+"/created", state))
			return
		}
		if err := convert(r.FormValue("code")); err != nil {
			const advice = "Temper did not get the App's key. Reload this page to try again.\n\n"
			http.Error(w, advice+err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, "The App has been made. The terminal says what comes next.")
		finish()
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(serve)}
	go func() { _ = server.Serve(listener) }()
	visit(here + "/?state=" + state)
	<-ctx.Done()

	// A browser keeps spare connections open, which are not worth waiting for.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	_ = errors.Join(server.Shutdown(closing), server.Close())
	converting.Lock()
	defer converting.Unlock()
	if made.Key == "" {
		return made, context.Cause(ctx)
	}
	return made, nil
}

// page returns a form that posts itself to GitHub.
func (m Manifest) page(web, back, state string) string {
	type hook struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	}
	manifest := struct {
		Name        string            `json:"name,omitempty"`
		URL         string            `json:"url"`
		Hook        hook              `json:"hook_attributes"`
		Back        string            `json:"redirect_url"`
		Public      bool              `json:"public"`
		Permissions map[string]string `json:"default_permissions"`
		Events      []string          `json:"default_events"`
	}{
		Name: m.Name, URL: web + "/" + url.PathEscape(m.Organization), Hook: hook{m.Hook, true}, Back: back,
		Permissions: Permissions(), Events: Events(),
	}
	if m.Hook == "" {
		manifest.Hook = hook{URL: "https://example.com/webhook"} // GitHub takes no events without an address.
	}
	if m.Organization != "" {
		web += "/organizations/" + url.PathEscape(m.Organization)
	}
	text, _ := json.Marshal(manifest) // It holds nothing that JSON cannot.
	return fmt.Sprintf(`<!DOCTYPE html>
<meta charset="utf-8"><title>Create Temper's GitHub App</title>
<form method="post" action="%s"><input type="hidden" name="manifest" value="%s">
<button>Go on to GitHub</button></form>
<script>document.forms[0].submit()</script>
`, html.EscapeString(web+"/settings/apps/new?state="+state), html.EscapeString(string(text)))
}
