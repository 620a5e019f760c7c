package stacks

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/internal/stack/registry"
)

// Every secret here has the word PLANTED.
type settingsCase struct {
	files map[string]string
	env   proc.Env
	// kept is text that the sandbox gets, and logins lists what the gateway does, as scope and value.
	kept, logins []string
}

func cases() map[string]settingsCase {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	return map[string]settingsCase{
		"npm": {
			files: map[string]string{".npmrc": `; a comment with PLANTED
registry = https://a.example/npm/
@team:registry="https://me:PLANTED1@b.example/"
_auth=` + encode("me:PLANTED2") + `
//c.example/x/:_authToken=${TOKEN}
//d.example/:username=me
//d.example/:_password="` + encode("PLANTED3") + `"
key="-----BEGIN PRIVATE KEY-----
PLANTEDkey
PLANTED==
-----END PRIVATE KEY-----"
otp=PLANTED
https-proxy=http://me:PLANTED@proxy.example:3128
legacy-peer-deps=true
@fury:registry=https://e.example/${TOKEN}/me/
`},
			env: proc.Env{"TOKEN": "PLANTED-from-env", "npm_config_//f.example/:_authToken": "PLANTED4"},
			kept: []string{
				"registry=https://a.example/npm/", "@team:registry=https://b.example/", "legacy-peer-deps=true",
				"https-proxy=http://127.0.0.1:1", "https://e.example/${TOKEN}/me/",
			},
			logins: []string{
				"https://a.example/npm/ me:PLANTED2", "https://b.example/ me:PLANTED1",
				"https://d.example/ me:PLANTED3",
				"https://c.example/x/ Bearer PLANTED-from-env", "https://f.example/ Bearer PLANTED4",
			},
		},
		"yarn and bun": {
			files: map[string]string{
				".yarnrc": "# PLANTED\n\"@team:registry\" \"https://me:PLANTED1@a.example\"\n" +
					"\"//a.example/:x\" PLANTED\nstrict-ssl false\n",
				".yarnrc.yml": `npmScopes:
  team: {npmRegistryServer: "https://b.example", npmAuthToken: "${UNSET:-PLANTED2}", npmAlwaysAuth: true}
npmRegistries:
  //c.example: {npmAuthIdent: "me:PLANTED3"}
nodeLinker: node-modules
`,
				".bunfig.toml": "[install.scopes]\na = 'https://me:PLANTED4@d.example'\n" +
					"b = { url = 'https://e.example', token = '$T' }\n",
			},
			env: proc.Env{"T": "PLANTED5"},
			kept: []string{
				`"@team:registry" "https://a.example"`, `"strict-ssl" false`, "https://b.example", "node-modules",
				"https://e.example",
			},
			logins: []string{
				"https://a.example/ me:PLANTED1", "https://b.example/ Bearer PLANTED2",
				"https://b.example/@team/ Bearer PLANTED2", "https://e.example/@b/ Bearer PLANTED5",
				"https://c.example/ me:PLANTED3", "https://d.example/ me:PLANTED4",
				"https://e.example/ Bearer PLANTED5",
			},
		},
		"deno": {
			env:  proc.Env{"JSR_URL": "https://me:PLANTED@a.example/jsr/"},
			kept: []string{"JSR_URL=https://a.example/jsr/"}, logins: []string{"https://a.example/jsr/ me:PLANTED"},
		},
		"python": {
			files: map[string]string{
				".pip/pip.conf": `[global]
  Index_URL: https://me:PLANTED@1#^@a.example/repo/simple/
  extra-index-url =
      https://PLANTED2@b.example/feed@Local/simple
      # https://me:PLANTED@old.example
      https://c.example/simple
  timeout = 60
  password = PLANTED
`,
				".netrc": "machine c.example login me password PLANTED3\n" +
					"default login me password PLANTED\n",
				".config/uv/uv.toml": "token = 'PLANTED'\n[pip]\n" +
					"index-url = 'https://me:PLANTED%2F4@d.example/simple'\n",
			},
			env: proc.Env{
				"PIP_INDEX_URL": "https://me:a/PLANTED5@e.example/simple",
				"UV_INDEX":      "corp=https://f.example/s?key=PLANTED6",
			},
			kept: []string{
				"index-url = https://a.example/repo/simple/", "timeout = 60", "UV_INDEX=corp=https://f.example/s",
				"extra-index-url = https://b.example/feed@Local/simple https://c.example/simple",
				"PIP_INDEX_URL=https://e.example/simple",
			},
			logins: []string{
				"https://a.example/repo/ me:PLANTED@1#^", "https://b.example/feed@Local/ PLANTED2:",
				"https://c.example/ me:PLANTED3",
				"https://d.example/ me:PLANTED/4", "https://e.example/ me:a/PLANTED5",
				"https://f.example/s/ key=PLANTED6",
			},
		},
		"a token goes to no registry that it was not given for": {
			files: map[string]string{
				".npmrc": "registry=https://a.example/npm/\n",
				// A project says where these scopes are.
				".yarnrc.yml":  "npmRegistryServer: https://b.example\nnpmScopes: {team: {npmAuthToken: PLANTED2}}\n",
				".bunfig.toml": "[install.scopes]\n'@team' = { token = 'PLANTED3' }\n",
			},
			env: proc.Env{"NPM_CONFIG_TOKEN": "PLANTED1"},
			logins: []string{
				"https://a.example/npm/ Bearer PLANTED1", "https://b.example/@team/ Bearer PLANTED2",
				"https://a.example/npm/@team/ Bearer PLANTED3",
			},
		},
		"comments, gaps and indents": {
			files: map[string]string{
				".pip/pip.conf": `[global]
extra-index-url =
    https://a.example/simple
#   https://old.example/simple

    https://b.example/simple
[install]
  timeout = 5
  find-links =
    https://c.example/wheels`,
				".netrc": `# For the machine at work
machine a.example
  login me
  # The default one has expired.
  password PLANTED#1
machine b.example login default password "PLANTED \"2\"" # Until May.
machine c.example password #PLANTED3 login me
machine`,
			},
			kept: []string{
				"extra-index-url = https://a.example/simple https://b.example/simple\n", "timeout = 5\n",
				"find-links = https://c.example/wheels\n",
			},
			logins: []string{
				"https://a.example/ me:PLANTED#1", `https://b.example/ default:PLANTED "2"`,
				"https://c.example/wheels/ me:#PLANTED3",
			},
		},
		"macOS": {
			files: map[string]string{
				"Library/Application Support/pip/pip.conf": "[global]\nindex-url = https://a.example/simple\n",
				"Library/Application Support/go/env":       "GOPRIVATE=corp.example\n",
				"Library/Preferences/pnpm/rc":              "registry=https://b.example/\n",
			},
			kept: []string{"https://a.example/simple", "GOPRIVATE=corp.example", "registry=https://b.example/"},
		},
		"gradle's properties": {
			files: map[string]string{".gradle/gradle.properties": `artifactory_contextUrl=https://a.example/artifactory
artifactory_user=me
artifactory_password=PLANTED1
reportWebhookUrl=https://hooks.example/PLANTED
repository.db.url=jdbc:postgresql://db.example/app?password=PLANTED
`},
			kept:   []string{"artifactory_user = " + registry.Placeholder},
			logins: []string{"https://a.example/artifactory/ me:PLANTED1"},
		},
		"go and cargo": {
			files: map[string]string{
				".config/go/env": "GOPROXY=https://me:PLANTED1@a.example|b.example/go,direct\n" +
					"GOAUTH=echo PLANTED\nGOPRIVATE=corp.example\n",
				".cargo/config": `[registry]
token = "PLANTED"
[registries]
my-corp = { index = "sparse+https://c.example/cargo/index/", token = """
PLANTED2""" }
[source.crates-io]
replace-with = "my-corp"
[env]
KEY = { value = "PLANTED", force = true }
[patch.crates-io]
a = { git = "https://me:PLANTED@git.example/a" }
b = { git = "ssh://git@git.example/b" }
`,
			},
			kept: []string{
				"GOPROXY=https://a.example|https://b.example/go,direct", "GOPRIVATE=corp.example",
				"replace-with = 'my-corp'",
				"sparse+https://c.example/cargo/index/", "https://git.example/a", "ssh://git@git.example/b",
			},
			logins: []string{"https://a.example/ me:PLANTED1", "https://c.example/cargo/ PLANTED2"},
		},
		"maven and gradle": {
			files: map[string]string{
				".m2/settings.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><!-- PLANTED -->
<servers><server><id>a</id><configuration><httpHeaders><property>
<name>Private-Token</name><value>${env.TOKEN}</value></property></httpHeaders></configuration></server>
<server><id>deploy</id><username>me</username><password><![CDATA[PLANTED]]></password></server></servers>
<proxies><proxy><host>proxy.example</host><username>me</username><password>PLANTED</password></proxy></proxies>
<profiles><profile><id>p</id><activation><activeByDefault>true</activeByDefault></activation>
<properties><sonar.login>PLANTED</sonar.login><host>a.example</host><skipITs>true</skipITs></properties>
<repositories><repository><id>a</id><url>https://${host}/maven</url><snapshots><enabled>false</enabled></snapshots>
</repository></repositories></profile></profiles></settings>`,
				".gradle/gradle.properties": "nexusUrl=https\\://b.example/r\nnexusUser=me\n" +
					"nexusPassword=\\\n  PLANTED2\n" +
					"slackUrl=https://hooks.example/PLANTED\norg.gradle.jvmargs=-Xmx2g -Dkey=PLANTED\n",
				".gradle/init.gradle.kts": `// maven("https://old.example")
val corp = "https://c.example/m"
val key = "PLANTED"
allprojects { repositories { maven { url = uri(corp); credentials { username = "me"
  password = System.getenv("TOKEN") } } } }`,
			},
			env: proc.Env{
				"TOKEN": "PLANTED1", "MAVEN_OPTS": "-Xmx1g -Dhttps.proxyPassword=PLANTED -javaagent:a=PLANTED",
			},
			kept: []string{
				"<url>https://a.example/maven</url>", "<skipITs>true", "<enabled>false", "<port>1</port>",
				"MAVEN_OPTS=-Xmx1g",
				"nexusUrl = https://b.example/r", "jvmargs = -Xmx2g", "['https://c.example/m']",
			},
			logins: []string{
				"https://a.example/maven/ PLANTED1", "https://b.example/r/ me:PLANTED2",
				"https://c.example/m/ me:PLANTED1",
			},
		},
	}
}

func translate(t *testing.T, c settingsCase, save func(string) string) (*registry.Settings, string) {
	t.Helper()
	home := t.TempDir()
	for name, text := range c.files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(save(text)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	route := registry.Route{Home: "/home", Through: func(string) string { return "http://127.0.0.1:1" }}
	s := registry.Translate(All().Ecosystems(), registry.User{Env: c.env.With(proc.Env{"HOME": home})}, route)
	return s, fmt.Sprintf("%s\n%s", slices.Collect(maps.Values(s.Files)), strings.Join(s.Variables.List(), "\n"))
}

func logins(s *registry.Settings) (all []string) {
	for _, m := range s.Mirrors {
		value := m.Header.Get("Authorization") + m.Header.Get("Private-Token") + m.Query
		if encoded, basic := strings.CutPrefix(value, "Basic "); basic {
			plain, _ := base64.StdEncoding.DecodeString(encoded)
			value = string(plain)
		}
		// The machine's own settings may name mirrors too.
		if value != "" && strings.HasSuffix(m.Scope.Host, ".example") {
			all = append(all, m.Scope.String()+" "+value)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func TestSettingsGoInAndLoginsStayOut(t *testing.T) {
	for way, save := range map[string]func(string) string{
		"plain":   func(text string) string { return text },
		"windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		for name, c := range cases() {
			t.Run(way+"/"+name, func(t *testing.T) {
				s, inside := translate(t, c, save)
				for _, want := range c.kept {
					if !strings.Contains(inside, want) {
						t.Errorf("the sandbox lacks %q:\n%s", want, inside)
					}
				}
				if strings.Contains(inside, "PLANTED") || len(s.Unreadable) > 0 {
					t.Errorf("%q were not parsed, and the sandbox gets:\n%s", s.Unreadable, inside)
				}
				if got, want := logins(s), slices.Sorted(slices.Values(c.logins)); !slices.Equal(got, want) {
					t.Errorf("the gateway gets\n%q, not\n%q", got, want)
				}
			})
		}
	}
}

func TestNoSecretGoesInFromAFileThatLacksALine(t *testing.T) {
	for name, c := range cases() {
		for gone := range 16 {
			_, inside := translate(t, c, func(text string) string {
				lines := strings.Split(text, "\n")
				return strings.Join(slices.Delete(lines, min(gone, len(lines)), min(gone+1, len(lines))), "\n")
			})
			if strings.Contains(inside, "PLANTED") {
				t.Errorf("%s without line %d:\n%s", name, gone+1, inside)
			}
		}
	}
}

func TestRubysLoginsAreEmptyWhereItsFoldersAreShown(t *testing.T) {
	files := map[string]string{".gem/credentials": "a", ".local/share/gem/credentials": "a", ".rbenv/vars": "a"}
	s, _ := translate(t, settingsCase{files: files}, strings.Clone)
	for name := range files {
		path, _ := filepath.EvalSymlinks(s.InHome(name))
		if text, covered := s.Covers[path]; !covered || len(text) > 0 {
			t.Errorf("%s is not withheld", name)
		}
	}
}

func TestPrivateGoModulesLeaveTheMirrorInPlace(t *testing.T) {
	const cache = "go/pkg/mod/cache/download/"
	s, _ := translate(t, settingsCase{
		env: proc.Env{"GOPROXY": "https://a.example", "GOPRIVATE": "*.corp.example,git.example/Team/"},
		files: map[string]string{
			cache + "git.example/!team/lib/@v/v1.0.0.zip": "", cache + "git.example/!team/lib/@v/v1.0.0.lock": "",
			cache + "go.corp.example/@v/v1.0.0.mod": "", cache + "git.example/other/@v/v1.0.0.zip": "",
		},
	}, strings.Clone)
	if s.Variables["GOPROXY"] != "https://a.example" || s.Variables["GONOPROXY"] != "" {
		t.Errorf("GOPROXY is %q, and GONOPROXY %q", s.Variables["GOPROXY"], s.Variables["GONOPROXY"])
	}
	want := map[string][]string{
		cache + "git.example/!team/lib/@v": {"/.temper/go-modules/git.example/!team/lib/@v/v1.0.0.zip"},
		cache + "go.corp.example/@v":       {"/.temper/go-modules/go.corp.example/@v/v1.0.0.mod"},
	}
	if !maps.EqualFunc(s.Links, want, slices.Equal) {
		t.Errorf("the links are %q", s.Links)
	}
}
