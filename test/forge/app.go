package forge

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// The App, and the account that Actions posts as.
const (
	AppID        = 4242
	AppSlug      = "temper"
	BotLogin     = AppSlug + "[bot]"
	ActionsLogin = "github-actions[bot]"

	actionsAppID = 15368
)

type installation struct {
	id      int64
	account string
	repos   []*Repo
}

// Install installs the App on repositories of one account, or adds them to its installation, and returns that one's id.
func (s *Server) Install(repos ...*Repo) int64 {
	defer s.act()()
	account := repos[0].Owner
	event, action, key := "installation_repositories", "added", "repositories_added"
	payload := object{"repository_selection": "selected", "repositories_removed": []object{}}
	in := find(s.installations, func(i *installation) bool { return i.account == account })
	if in == nil {
		in = &installation{id: s.nextID(), account: account}
		s.installations = append(s.installations, in)
		event, action, key, payload = "installation", "created", "repositories", object{}
	}
	in.repos = append(in.repos, repos...)
	for _, r := range repos {
		r.installation = in
	}
	s.post(Delivery{Event: event, Action: action, installation: in.id}, account, payload.with(object{
		"installation": s.showInstallation(in), "requester": nil, key: each(repos, (*Repo).showBrief)}))
	return in.id
}

func (c *call) getApp() reply { return ok(c.showApp(c.slug)) }

func (c *call) listInstallations() reply { return ok(page(c, c.installations, c.showInstallation)) }

func (c *call) getInstallation() reply {
	if c.repo.installation == nil {
		return notFound()
	}
	return ok(c.showInstallation(c.repo.installation))
}

// A Registration is a manifest that a browser posted. Once it is converted, the server's App has its name,
// permissions and events. Its hook is never called.
type Registration struct {
	Name        string
	URL         string
	RedirectURL string `json:"redirect_url"`
	Public      bool
	Hook        struct {
		URL    string
		Active *bool
	} `json:"hook_attributes"`
	Events      []string    `json:"default_events"`
	Permissions Permissions `json:"default_permissions"`

	Organization  string `json:"-"`
	WebhookSecret string `json:"-"`
	Converted     bool   `json:"-"`
	code          string
}

// Registrations returns the manifests that were accepted.
func (s *Server) Registrations() []Registration {
	defer s.lock()()
	return copies(s.registrations)
}

var registerPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:/organizations/([^/]+))?/settings/apps/new$`)
})

// register answers as if the person had pressed the button on GitHub's page.
func (c *call) register(organization string) {
	r := &Registration{Organization: organization, WebhookSecret: rand.Text(), code: rand.Text()}
	err := json.Unmarshal([]byte(c.request.PostFormValue("manifest")), r)
	back, badURL := url.Parse(r.RedirectURL)
	if err != nil || badURL != nil || r.URL == "" || back.Host == "" || len(r.Events) > 0 && r.Hook.URL == "" {
		c.send(unprocessable("Invalid GitHub App configuration"))
		return
	}
	c.registrations = append(c.registrations, r)
	query := back.Query()
	query.Set("code", r.code)
	if state := c.request.FormValue("state"); state != "" {
		query.Set("state", state)
	}
	back.RawQuery = query.Encode()
	http.Redirect(c.out, c.request, back.String(), http.StatusFound)
}

func (c *call) convertManifest() reply {
	r := find(c.registrations, func(r *Registration) bool { return r.code == c.params["code"] && !r.Converted })
	if r == nil {
		return notFound()
	}
	r.Converted = true
	c.slug = cmp.Or(strings.ToLower(strings.Join(strings.Fields(r.Name), "-")), AppSlug)
	c.options.Permissions, c.options.Events = r.Permissions, r.Events
	app := c.showApp(c.slug).with(object{
		"client_secret": rand.Text(), "webhook_secret": r.WebhookSecret, "pem": string(c.PrivateKey()),
	})
	if r.Organization != "" {
		app["owner"] = c.showUser(r.Organization)
	}
	return created(app)
}
