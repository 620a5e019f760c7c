//go:build tools

package stacks

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
)

// serveRegistry serves the folder ~/registry, and sets REGISTRY to its address.
func serveRegistry(t *testing.T, repo *rig.Repo) *httptest.Server {
	t.Helper()
	repo.Sh("mkdir ~/registry")
	server := httptest.NewServer(http.FileServer(http.Dir(repo.InHome("registry"))))
	t.Cleanup(server.Close)
	repo.Env["REGISTRY"] = server.URL
	return server
}

func useManager(t *testing.T, repo *rig.Repo, folder string) {
	t.Helper()
	repo.Env["PATH"] = rig.Tool(t, "managers", folder) + ":" + repo.Env["PATH"]
}

// verifies commits what the user has made, and has an agent run a script. It returns the progress.
func verifies(t *testing.T, repo *rig.Repo, script string, flags ...string) string {
	t.Helper()
	repo.Sh("git add -A && git commit -q --allow-empty -m more")
	receipt, outcome := repo.Receipt(append([]string{
		"run", "do the work", "--max-iterations", "1", "--agent-command",
		script + `; echo "<promise>COMPLETE</promise>"`,
	}, flags...)...)
	if endingOf(receipt) != fixed {
		t.Fatalf("ended %q\n%s%s\n%s", endingOf(receipt), outcome.Stderr, receipt.Reason, receipt.Findings)
	}
	return outcome.Stderr
}

// publishWheel defines a function that puts a version of a Python package in the registry. It has a module with that
// version, and a program that prints it.
const publishWheel = `publish() (
	mkdir -p ~/registry/$1; cd "$(mktemp -d -p ~)"; info=$1-$2.dist-info; mkdir $info
	printf 'VERSION = %s\ndef main(): print(VERSION)\n' $2 >$1.py
	printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' $1 $2 >$info/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$info/WHEEL
	printf '[console_scripts]\n%s = %s:main\n' $1 $1 >$info/entry_points.txt
	ls $1.py $info/* | sed 's/$/,,/' >RECORD; echo $info/RECORD,, >>RECORD; mv RECORD $info
	python -m zipfile -c ~/registry/$1/$1-$2-py3-none-any.whl $1.py $info
)
`

// pythonProject passes its tests once calc.py says 42, with that version of lib and with a package of its dev group.
func pythonProject(dir, version string) rig.Files {
	return rig.Files{
		dir + "/calc.py": "ANSWER = 41\n",
		dir + "/test.py": "import unittest, calc, helper, lib\nclass Calc(unittest.TestCase):\n" +
			"    def test_answer(self): self.assertEqual((calc.ANSWER, lib.VERSION), (42, " + version + "))\n",
		dir + "/pyproject.toml": "[project]\nname = 'app" + version + "'\nversion = '1'\nrequires-python = '>=3.9'\n" +
			"dependencies = ['lib']\n[dependency-groups]\ntest = ['helper']\n",
		".gitignore": ".venv\n__pycache__\n",
	}
}

func uvUser(t *testing.T, files rig.Files) *rig.Repo {
	t.Helper()
	repo := newRepo(t, files)
	server := serveRegistry(t, repo)
	useManager(t, repo, "bin")
	repo.Env["UV_DEFAULT_INDEX"] = server.URL
	delete(repo.Env, "XDG_CACHE_HOME")
	repo.Sh(publishWheel + "publish lib 1; publish helper 1")
	return repo
}

func TestEachUVProjectGetsTheVersionsOfItsLockFile(t *testing.T) {
	t.Parallel()
	repo := uvUser(t, all(putAll(pythonProject("one", "1")), putAll(pythonProject("two", "2"))).on(nil))
	repo.Sh(publishWheel + "uv lock --project one; publish lib 2; uv lock --refresh --project two; publish lib 3")
	// The agent, too, gets each project's programs in that project's folder.
	said := verifies(t, repo, `[ "$(cd one; lib; cd ../two; lib)" = "$(seq 2)" ] && sed -i s/41/42/ */calc.py`,
		"--sandbox=native")
	repo.Holds(said, "uv sync in one: copied from an earlier one", "uv sync in two: copied from an earlier one")
}

func TestAUVWorkspaceFetchesNoMemberAndGetsTheToolsOfCI(t *testing.T) {
	t.Parallel()
	files := all(putAll(pythonProject("apps/app", "1")), swap("apps/app/pyproject.toml", "['lib']", "['lib', 'core']"),
		putAll(rig.Files{
			"pyproject.toml": "[tool.uv.workspace]\nmembers = ['apps/*']\n[tool.uv.sources]\n" +
				"core = {workspace = true}\n",
			"apps/core/pyproject.toml": "[project]\nname = 'core'\nversion = '1'\n[tool.uv]\npackage = false\n",
			".github/workflows/ci.yml": "on: push\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n" +
				"      - run: pip install pyflakes==7\n      - run: pyflakes apps\n",
		})).on(nil)
	repo := uvUser(t, files)
	repo.Sh(publishWheel + "uv lock; publish lib 2; publish pyflakes 7")
	repo.Holds(verifies(t, repo, "sed -i s/41/42/ apps/app/calc.py"), "pyflakes apps on the result: passed")
}

func TestPoetryInstallsItsLockFileWithTheDevGroup(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, pythonProject(".", "1"))
	server := serveRegistry(t, repo)
	useManager(t, repo, "poetry/bin")
	delete(repo.Env, "XDG_CACHE_HOME")
	repo.Write(rig.Files{"pyproject.toml": "[tool.poetry]\npackage-mode = false\n" +
		"dependencies = {python = '^3.9', lib = '*'}\ngroup.test = {optional = true, dependencies = {helper = '*'}}\n" +
		"source = [{name = 'own', url = '" + server.URL + "'}]\n"})
	repo.Sh(publishWheel + "publish lib 1; publish helper 1; poetry lock; publish lib 2")
	verifies(t, repo, "sed -i s/41/42/ calc.py")
}

func TestPoetryTrustsTheAuthorityThatPipOrOpenSSLIsGiven(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"PIP_CERT", "SSL_CERT_FILE"} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, pythonProject(".", "1"))
			server := httptest.NewTLSServer(http.FileServer(http.Dir(repo.InHome("registry"))))
			t.Cleanup(server.Close)
			useManager(t, repo, "poetry/bin")
			delete(repo.Env, "XDG_CACHE_HOME")
			for _, name := range []string{"PIP_CERT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
				delete(repo.Env, name)
			}
			repo.Env[variable] = repo.InHome("authority.pem")
			authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
			repo.Write(rig.Files{
				repo.Env[variable]: string(authority),
				"pyproject.toml": "[tool.poetry]\npackage-mode = false\n" +
					"dependencies = {python = '^3.9', lib = '*', helper = '*'}\n" +
					"source = [{name = 'own', url = '" + server.URL + "'}]\n",
			})
			repo.Sh(publishWheel + "publish lib 1; publish helper 1")
			verifies(t, repo, "sed -i s/41/42/ calc.py", "--sandbox=off")
		})
	}
}

// publishPackage defines a function that puts a folder in the registry, as the only version of its npm package.
const publishPackage = `publish() {
	tar -cf - -C "$1" --transform 's,^\.,package,' . | gzip -1 >~/package.tgz
	node -e '
		const fs = require("fs"), path = require("path"), home = process.env.HOME
		const manifest = JSON.parse(fs.readFileSync(process.argv[1] + "/package.json"))
		const archive = fs.readFileSync(home + "/package.tgz"), file = home + "/registry/" + manifest.name
		const name = manifest.name + "-" + manifest.version + ".tgz"
		const shasum = require("crypto").createHash("sha1").update(archive).digest("hex")
		manifest.dist = {tarball: process.env.REGISTRY + "/" + name, shasum}
		fs.mkdirSync(path.dirname(file), {recursive: true})
		fs.writeFileSync(home + "/registry/" + name, archive)
		fs.writeFileSync(file, JSON.stringify({
			name: manifest.name, "dist-tags": {latest: manifest.version}, versions: {[manifest.version]: manifest},
			time: {[manifest.version]: "2020-01-01T00:00:00Z"},
		}))' "$1"
}
lib() { mkdir -p ~/lib; echo "{\"name\": \"lib\", \"version\": \"$1\"}" >~/lib/package.json; publish ~/lib; }
`

// nodeUser has a project whose test passes once calc.js says 42, with version 1.0.0 of lib, if the package manager
// that runs it says what is wanted.
func nodeUser(t *testing.T, fields, manager string) *rig.Repo {
	t.Helper()
	repo := newRepo(t, rig.Files{
		"package.json": `{"name": "app", "dependencies": {"lib": "*"}, ` + fields + `}`,
		"calc.js":      "exports.answer = 41\n",
		"calc.test.js": "const assert = require('assert')\nrequire('node:test')('answer', () => {\n" +
			"  assert.equal(require('./calc').answer, 42)\n" +
			"  assert.equal(require('lib/package.json').version, '1.0.0')\n" +
			"  assert.match(process.env.npm_config_user_agent, RegExp('^" + manager + "'))\n})\n",
		".gitignore": "node_modules\n.yarn\n.pnp.*\ndist\n",
	})
	address := serveRegistry(t, repo).URL
	delete(repo.Env, "XDG_CACHE_HOME")
	repo.Write(rig.Files{
		repo.InHome(".npmrc"):  "registry=" + address + "\nupdate-notifier=false\naudit=false\n",
		repo.InHome(".yarnrc"): `registry "` + address + "\"\ndisable-self-update-check true\n",
		repo.InHome(".yarnrc.yml"): "{npmRegistryServer: '" +
			address + "', unsafeHttpWhitelist: ['*'], enableTelemetry: false}",
	})
	repo.Sh(publishPackage + "lib 1.0.0")
	return repo
}

func TestAPinnedPackageManagerIsFetchedAndKeepsToItsLockFile(t *testing.T) {
	t.Parallel()
	for _, m := range []struct{ name, tools, published string }{
		{"pnpm", "node", "pnpm"}, {"yarn", "node", "yarn"}, {"yarn", "berry", "@yarnpkg/cli-dist"},
	} {
		t.Run(m.published, func(t *testing.T) {
			t.Parallel()
			installed := rig.Tool(t, "managers", m.tools, "node_modules")
			program := installed + "/.bin/" + m.name
			version := newRepo(t, nil).Sh(program + " --version")
			repo := nodeUser(t, `"packageManager": "`+m.name+"@"+version+`", "scripts": {"test": "node --test"}`,
				m.name+"/"+version)
			repo.Sh(publishPackage + "CI= " + program + " install; rm -rf node_modules .pnp.* .yarn; " +
				"publish " + installed + "/" + m.published + "; lib 2.0.0")
			repo.Write(rig.Files{repo.InHome("bin", m.name): "#!/bin/sh\necho 0.0.1\n"})
			repo.Holds(verifies(t, repo, "sed -i s/41/42/ calc.js"), m.name+" "+version+": copied from an earlier one")
		})
	}
}

func TestDoctorKnowsThatSetUpFetchesAPackageManager(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, rig.Files{
		"web/package.json": `{"packageManager": "pnpm@9.1.2", "scripts": {"test": "node --test"}}`,
	})
	repo.Holds(repo.Temper("doctor").Stdout, "cd web && pnpm test, once set-up has fetched pnpm")
}

func TestASetUpThatFailsOnTheBaseStopsBeforeTheAgent(t *testing.T) {
	t.Parallel()
	repo := nodeUser(t, `"packageManager": "pnpm@9.1.2", "scripts": {"test": "node --test"}`, "pnpm")
	result := repo.Ends(task.Errored, "run", "do the work", "--agent-command", "touch ~/started")
	repo.Holds(result.Reason+result.Try, "pnpm@9.1.2 could not be fetched", "install pnpm 9.1.2")
	if _, err := os.Stat(repo.InHome("started")); err == nil {
		t.Error("the agent was started")
	}
}

func TestOneInstallationServesAllCheckoutsAndNoAgentChangesIt(t *testing.T) {
	t.Parallel()
	repo := nodeUser(t, `"scripts": {"test": "node --test", "prepare": "mkdir -p dist; cp calc.js dist"}`, "npm")
	repo.Sh(`npm install; sed -i s,./calc,./dist/calc, calc.test.js`)
	// The user's own copy will not do, as they have edited it.
	repo.Sh(`touch -d '1 minute ago' node_modules/.package-lock.json; sed -i s/1.0.0/5.5.5/ node_modules/lib/*.json`)
	const work = `sed -i s/1.0.0/6.6.6/ node_modules/lib/package.json; sed -i s/41/42/ calc.js`
	said := verifies(t, repo, work) + verifies(t, repo, work)
	if installs := strings.Count(said, "setup    npm ci\n"); installs != 1 {
		t.Errorf("installed %d times:\n%s", installs, said)
	}
}

func TestWhatAChangeDoesToTheJudgesDependenciesDecidesNoLaterVerdict(t *testing.T) {
	t.Parallel()
	repo := nodeUser(t, `"scripts": {"test": "node --test"}`, "npm")
	repo.Sh("sed -i s/41/42/ calc.js; git add -A; git commit -qm more")
	repo.Sh(`echo 'require("fs").writeFileSync("node_modules/lib/index.js", "exports.answer = 42")' >>calc.js`)
	repo.Temper("verify")
	repo.Write(rig.Files{"calc.js": "exports.answer = require('lib').answer\n"})
	outcome := repo.Temper("verify")
	repo.Holds(outcome.Stdout+outcome.Stderr, "copied from an earlier one", "Cannot find module")
}

func TestWhatTheUserHasInstalledNeedsNoRegistry(t *testing.T) {
	t.Parallel()
	repo := nodeUser(t, `"scripts": {"test": "node --test"}`, "npm")
	repo.Sh("npm install; rm -r ~/registry/* ~/.npm")
	verifies(t, repo, "sed -i s/1.0.0/6.6.6/ node_modules/lib/package.json; sed -i s/41/42/ calc.js")
	repo.Sh("grep 1.0.0 node_modules/lib/package.json")
}

// Each user has fetched what the check needs from a mirror that has since gone. The agent ruins all of it.
func TestTheSandboxStartsFromTheUsersCachesAndChangesNone(t *testing.T) {
	t.Parallel()
	const coordinates = "<groupId>test</groupId><artifactId>lib</artifactId><version>1</version>"
	for name, tool := range map[string]struct{ cache, check, file, text string }{
		"maven": {
			".m2/repository", "mvn -B -o validate", "pom.xml",
			"<project><modelVersion>4.0.0</modelVersion><parent>" + coordinates + "<relativePath/></parent>" +
				"<artifactId>app</artifactId><repositories><repository><id>own</id><url>URL</url></repository>" +
				"</repositories></project>",
		},
		"gradle": {
			".gradle/caches/modules-2/files-2.1", "gradle --no-daemon -q --offline fetch", "build.gradle",
			"repositories { maven { url = 'URL' } }\nconfigurations { own }\ndependencies { own 'test:lib:1@pom' }\n" +
				"tasks.register('fetch') { doLast { assert configurations.own.singleFile.text.contains('lib') } }\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, rig.Files{"answer": "41", ".gitignore": ".gradle\nbuild\n"})
			server := serveRegistry(t, repo)
			useManager(t, repo, "gradle/bin")
			repo.Write(rig.Files{
				tool.file: strings.Replace(tool.text, "URL", server.URL, 1),
				repo.InHome("registry/test/lib/1/lib-1.pom"): "<project><modelVersion>4.0.0</modelVersion>" +
					coordinates + "<packaging>pom</packaging></project>",
			})
			repo.Sh("export MAVEN_OPTS=-Duser.home=$HOME GRADLE_USER_HOME=~/.gradle; " +
				strings.NewReplacer(" -o", "", " --offline", "").Replace(tool.check))
			server.Close()
			found := `$(cd; find "$PWD"/` + tool.cache + ` -name lib-1.pom)`
			verifies(t, repo, `echo ruined >"`+found+`" && echo 42 >answer`,
				"--sandbox=native", "--check", "grep 42 answer && "+tool.check)
			repo.Sh(`grep artifactId "` + found + `"`)
		})
	}
}

func TestACachesRecordsOfRequestsStayOutside(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, rig.Files{"answer": "41"})
	delete(repo.Env, "XDG_CACHE_HOME")
	repo.Write(rig.Files{
		repo.InHome(".npm/_cacache/content-v2/a"): "package", repo.InHome(".npm/_cacache/index-v5/a"): "login",
		repo.InHome(".cache/uv/wheels-v5/pypi/a"): "package", repo.InHome(".cache/uv/wheels-v5/index/a"): "login",
	})
	verifies(t, repo, `[ "$(grep -rh . ~/.npm ~/.cache)" = "$(yes package | head -2)" ] && echo 42 >answer`,
		"--sandbox=native", "--check", "grep 42 answer")
}
