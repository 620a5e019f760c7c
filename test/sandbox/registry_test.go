//go:build tools

package sandbox

import (
	"encoding/base64"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
)

// A manager is a package manager as someone has set it up for a mirror. In its texts, URL is the mirror's address,
// LOGIN the same with a name and password, HOST the same without its scheme, and SECRET the password.
type manager struct {
	// tools is a folder of .tools/managers to put on PATH.
	tools string
	// home has the files in the home folder, of which those in etc are the system's.
	home, project rig.Files
	env           proc.Env
	prepare       string
	// install must print no error, and locks names a file that it writes with the mirror's address.
	install, locks string
}

func managers() map[string]manager {
	const npmrc = "registry=URL/npm/\n//HOST/npm/:_authToken=SECRET\n"
	const mavenMirror = "<mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>URL/maven</url></mirror></mirrors>"
	node := rig.Files{"package.json": `{"name":"app","version":"1.0.0","dependencies":{"lib":"1.0.0"}}`}
	const pyproject = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['lib']\n"
	pom := rig.Files{"pom.xml": "<project><modelVersion>4.0.0</modelVersion><parent>" + libCoordinates +
		"<relativePath/></parent><artifactId>app</artifactId></project>"}
	return map[string]manager{
		"npm": {
			home: rig.Files{".npmrc": npmrc}, project: node, locks: "package-lock.json",
			install: "npm install --omit-lockfile-registry-resolved=false && rm -r ~/.npm && npm ci && ! npm publish",
		},
		"pnpm": {
			tools: "node/node_modules/.bin", project: node, install: "pnpm install", env: proc.Env{"CORP": "SECRET"},
			home: rig.Files{".config/pnpm/rc": "registry=URL/npm/\n//HOST/npm/:_authToken=${CORP}\n"},
		},
		"yarn 1": {
			tools: "node/node_modules/.bin", project: node, install: "yarn install", locks: "yarn.lock",
			home: rig.Files{
				".yarnrc": "registry \"URL/npm/\"\nlastUpdateCheck 1\n", ".npmrc": npmrc + "always-auth=true\n",
			},
		},
		"yarn 4": {
			tools: "berry/node_modules/.bin", project: node, install: "yarn install",
			home: rig.Files{
				".yarnrc.yml": "npmRegistryServer: URL/npm\nnpmAlwaysAuth: true\nnpmAuthIdent: >-\n  me:SECRET\n" +
					"enableTelemetry: false\nunsafeHttpWhitelist: [localhost, here.test]\n",
			},
		},
		"bun": {
			tools: "bin", project: node, install: "bun install", locks: "bun.lock",
			home: rig.Files{".bunfig.toml": "[install]\nregistry = { url = 'URL/npm/', token = 'SECRET' }\n"},
		},
		"corepack": {
			tools: "corepack/node_modules/.bin", install: "corepack pnpm@9.0.0 | grep 42",
			env: proc.Env{
				"COREPACK_NPM_REGISTRY": "URL/npm", "COREPACK_NPM_TOKEN": "SECRET", "COREPACK_INTEGRITY_KEYS": "0",
			},
		},
		"pip": {
			home: rig.Files{
				"etc/pip.conf": "[global]\nindex-url = LOGIN/pypi/simple\n[install]\ntrusted-host = here.test\n",
			},
			install: "pip install --target /tmp/site lib",
		},
		"uv": {
			tools: "bin", project: rig.Files{"pyproject.toml": pyproject}, install: "uv sync", locks: "uv.lock",
			home: rig.Files{
				".config/uv/uv.toml": "[[index]]\nname = 'corp'\nurl = 'URL/pypi/simple'\ndefault = true\n" +
					"authenticate = 'always'\n",
			},
			env: proc.Env{"UV_INDEX_CORP_USERNAME": "me", "UV_INDEX_CORP_PASSWORD": "SECRET"},
		},
		"poetry": {
			tools: "poetry/bin", install: "poetry lock", locks: "poetry.lock",
			project: rig.Files{
				"pyproject.toml": pyproject + "[[tool.poetry.source]]\nname = 'corp'\nurl = 'URL/pypi/simple'\n",
			},
			home: rig.Files{
				".config/pypoetry/config.toml": "[repositories.corp]\nurl = 'URL/pypi/simple'\n",
				".config/pypoetry/auth.toml":   "[http-basic.corp]\nusername = 'me'\npassword = 'SECRET'\n",
			},
		},
		"go": {
			project: rig.Files{"go.mod": "module app\n"}, install: "go get lib.test/lib",
			env:  proc.Env{"GOPROXY": "LOGIN/go", "GONOSUMDB": "lib.test"},
			home: rig.Files{".config/go/env": "GOPROXY=LOGIN/go,direct\n"},
		},
		"cargo": {
			project: rig.Files{
				"Cargo.toml": "[package]\nname = 'app'\n[dependencies]\nlib = { version = '1', registry = 'corp' }\n",
				"src/lib.rs": "",
			},
			home: rig.Files{
				".cargo/config.toml": "[registries.corp]\nindex = 'sparse+URL/cargo/index/'\n" +
					"[env]\nKEY = 'SECRET'\n",
				".cargo/credentials.toml": "[registries.corp]\ntoken = 'SECRET'\n",
			},
			install: "cargo fetch", locks: "Cargo.lock",
		},
		"maven": {
			project: pom, install: "mvn -B validate",
			home: rig.Files{".m2/settings.xml": "<settings>" + mavenMirror +
				"<servers><server><id>corp</id><username>me</username><password>\n  PASSWORD\n</password></server>" +
				"</servers></settings>"},
			prepare: `encrypt() { MAVEN_OPTS=-Duser.home=$HOME mvn -B "$@" | grep -o '{.*}'; }; cd ~/.m2
				echo "<settingsSecurity><master>$(encrypt -emp master)</master>` +
				`</settingsSecurity>" >settings-security.xml
				sed -i "s|PASSWORD|$(encrypt -ep SECRET)|" settings.xml; cd -`,
		},
		"gradle": {
			tools: "gradle/bin", install: "gradle --no-daemon -q fetch",
			project: rig.Files{"build.gradle": "repositories { mavenCentral() }\nconfigurations { own }\n" +
				"dependencies { own 'test:lib:1' }\n" +
				"tasks.register('fetch') { doLast { configurations.own.resolve() } }\n"},
			home: rig.Files{
				".gradle/gradle.properties": "corpPassword=SECRET\n",
				".gradle/init.d/corp.gradle": "allprojects { repositories { maven {\n  url = uri('URL/maven')\n" +
					"  credentials { username 'me'; password = findProperty('corpPassword') }\n} } }\n",
			},
		},
	}
}

// setUp installs the manager for the user, and returns the script with which an agent tries it.
func (u *user) setUp(m manager, address string) string {
	u.t.Helper()
	scheme, host, _ := strings.Cut(address, "://")
	fill := strings.NewReplacer("URL", address, "HOST", host, "SECRET", secret, "LOGIN",
		scheme+"://me:"+secret+"@"+host)
	u.toolchains()
	delete(u.Env, "PIP_NO_INDEX")
	u.Sh("rm ~/.npmrc")
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		u.t.Fatal(err)
	}
	u.Env["PATH"] += ":" + filepath.Dir(mvn)
	if m.tools != "" {
		u.Env["PATH"] = rig.Tool(u.t, "managers", m.tools) + ":" + u.Env["PATH"]
	}
	for name, text := range m.home {
		u.Write(rig.Files{u.InHome(name): fill.Replace(text)})
	}
	for name, text := range m.project {
		u.Write(rig.Files{name: fill.Replace(text)})
	}
	for name, value := range m.env {
		u.Env[name] = fill.Replace(value)
	}
	u.Write(rig.Files{"temper.toml": "workspace.setup = []\n"})
	u.Sh(fill.Replace(m.prepare) + "\ngit add -A; git commit -qm project")
	return "{ " + m.install + "; } >log 2>&1 && echo installed >>log\n" +
		"{ env; cat /etc/pip.conf; find ~ /.temper/settings -size -99k -type f ! -name agent.sh -print0 | " +
		"xargs -0 cat; } | " +
		"grep -ac -e " + secret[:9] +
		" -e " + base64.StdEncoding.EncodeToString([]byte("me:" + secret))[:12] + " >found\n"
}

func TestPackageManagersInstallFromAMirrorWithALogin(t *testing.T) {
	t.Parallel()
	for way, flags := range map[string][]string{
		"default": nil, "closed": {"--allow-host", "registries"}, "on loopback": nil,
	} {
		for name, m := range managers() {
			if way == "on loopback" && m.tools != "" {
				continue // One for each language will do.
			}
			t.Run(way+"/"+name, func(t *testing.T) {
				u := newUser(t, task.SandboxNative, nil)
				here, there := u.moveToOwnMachine()
				served := there.runMirror()
				if way == "on loopback" {
					served = here.runLocalMirror("http://localhost:4873")
				}
				script := u.setUp(m, served.address)
				r := u.ends(task.Completed, u.agent(script+"git clean -fdq -e log -e found -e '*lock*'; "+fix,
					append(flags, "--check", check)...)...)
				if !strings.HasSuffix(u.left(r, "log"), "installed") || u.left(r, "found") != "0" {
					t.Errorf("the secret was found %s times, and the log is:\n%s", u.left(r, "found"), u.left(r, "log"))
				}
				if m.locks != "" {
					u.Holds(u.left(r, m.locks), served.address)
					u.hides(u.left(r, m.locks), "127.0.0.1", "192.0.0.", secret)
				}
				u.Holds(served.logins(), "GET ")
				u.hides(served.logins(), "PUT ", "POST ")
			})
		}
	}
}

func TestALoginIsOnlyForDownloadsFromItsMirror(t *testing.T) {
	t.Parallel()
	for way, flags := range map[string][]string{
		"native": nil, "docker": {"--sandbox=docker"}, "host": {"--network", "host"},
		"closed": {"--allow-host", "registries,files.test"}, "proxy": nil,
	} {
		t.Run(way, func(t *testing.T) {
			backend := task.SandboxNative
			if way == task.SandboxDocker {
				backend = way
			}
			u := newUser(t, backend, nil)
			here, there := u.moveToOwnMachine()
			served := there.runMirror()
			there.serve(":80")
			if way == "proxy" {
				here.runProxy("127.0.0.1:3128")
				u.Env["https_proxy"] = "http://me:" + secret + "@localhost:3128"
			}
			u.Write(rig.Files{u.InHome(".npmrc"): "//mirror.test/npm/:_authToken=" + secret + "\n"})
			const lib = "https://mirror.test/npm/lib"
			works := []string{
				"curl -sf " + lib,
				"curl -sfL " + lib + "?to=" + url.QueryEscape("https://files.test/npm/x") + " | grep anyone",
				"! curl -sfL " + lib + "?to=/pypi/simple/lib/",
				"! curl -si " + lib + " " + lib + "/none | grep " + secret[:9],
				"! curl -sf -X PUT -d x " + lib, "! curl -sf -X DELETE " + lib, "! curl -sf -d x " + lib,
				"! curl -sf https://mirror.test/npm-other/", "! curl -sf --path-as-is https://mirror.test/npm/../pypi/",
				"! curl -sf https://mirror.test/npm/%2e%2e/pypi/", "! curl -sf https://mirror.test/npm/-/npm/v1/tokens",
				"curl -sf -H 'Host: files.test' " + lib + " | grep dist-tags",
			}
			u.allWorked(u.ends(task.Completed, u.agent(attempts(works...)+fix, append(flags, "--check", check)...)...),
				works)
			for request := range strings.Lines(served.logins()) {
				if !strings.HasPrefix(request, "GET mirror.test/npm/lib") {
					t.Errorf("the login went with %s", request)
				}
			}
		})
	}
}

func TestOnlyTheUsersOwnSettingsOpenAMirror(t *testing.T) {
	u := newUser(t, task.SandboxNative, rig.Files{
		"answer": "41\n", "env/pyvenv.cfg": "",
		"env/pip.conf": "[global]\nindex-url = http://localhost:5432/\n" +
			"extra-index-url = https://mirror.test/pypi/simple\n",
	})
	here, there := u.moveToOwnMachine()
	here.serve("127.0.0.1:5432")
	here.runLocalMirror("http://here.test:4873")
	there.runMirror()
	u.Write(rig.Files{
		u.InHome(".netrc"): "machine mirror.test login me password " + secret +
			"\nmachine here.test login me password " + secret,
		u.InHome("etc", "tls"):  "",
		u.InHome(".yarnrc.yml"): "npmAuthToken: [" + secret,
	})
	u.Sh("chmod 600 ~/etc/tls; echo key >~/etc/tls")
	u.Env["GOPROXY"] = "http://here.test:4873/go"
	works := []string{
		"curl -sf $GOPROXY/lib.test/lib/@v/list", "! curl -s here.test:5432", "! curl -s localhost:5432",
		"! curl -sf https://mirror.test/pypi/simple/lib/", "! grep key /etc/tls",
		"grep 'could not parse' ~/.yarnrc.yml",
	}
	r := u.ends(task.Completed, u.agent(attempts(works...)+fix, "--check", check)...)
	u.allWorked(r, works)
	u.Holds(r.Stderr, ".yarnrc.yml cannot be parsed")
}

func TestOnlySandboxReadShowsASettingsFileAsItIs(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	u.moveToOwnMachine()
	const npmrc = "registry=https://npm.test/\n//npm.test/:_authToken=" + secret + "\n"
	u.Write(rig.Files{
		u.InHome(".npmrc"): npmrc, u.InHome("etc", "npmrc"): npmrc,
		u.InHome("etc", "cargo", "credentials.toml"): "registry.token = '" + secret + "'",
		u.InHome(".config", "mise", "config.toml"):   "tools.node = '22'\nenv.KEY = '" + secret + "'",
	})
	u.Env["CARGO_HOME"] = "/etc/cargo"
	look := "cat ~/.npmrc /etc/npmrc /etc/cargo/credentials.toml ~/.config/mise/config.toml >seen; sh ~/agent.sh"
	args := u.agent(fix, "--check", check, "--agent-command", look)
	seen := u.left(u.ends(task.Completed, args...), "seen")
	u.Holds(seen, "npm.test", "node = '22'")
	u.hides(seen, secret)

	u.configure("read = ['~/.npmrc']")
	if seen := u.left(u.ends(task.Completed, args...), "seen"); strings.Count(seen, secret) != 1 {
		t.Errorf("the agent saw:\n%s", seen)
	}
}
