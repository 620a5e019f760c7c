// Package lint_test breaks a valid project in one place at a time, and checks what Temper and the real programs say.
package lint_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"temper/internal/lint"
	"temper/internal/lint/formats"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func valid(t *testing.T) rig.Files {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/valid.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := rig.Files{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func edited(t *testing.T, name string, e edit) rig.Files {
	t.Helper()
	files := valid(t)
	if !strings.Contains(files[name], e.old) {
		t.Fatalf("%s has no %q", name, e.old)
	}
	files[name] = strings.Replace(files[name], e.old, e.new, 1)
	return files
}

func run(t *testing.T, files rig.Files, paths ...string) lint.Report {
	t.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if paths == nil {
		paths = slices.Collect(maps.Keys(files))
	}
	report, err := lint.Run(t.Context(), formats.All(), tree, paths)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestValidFilesAreRecognisedAndClean(t *testing.T) {
	files := valid(t)
	report := run(t, files)
	seen := map[string]bool{}
	for _, file := range report.Files {
		seen[file.Format] = true
	}
	if len(report.Files) != len(files) || len(seen) != len(formats.All()) || len(report.Findings) > 0 {
		t.Errorf("of %d files, linted %v\n%v", len(files), report.Files, report.Findings)
	}
}

func TestEachFaultIsFoundHoweverTheFileIsSaved(t *testing.T) {
	for name, all := range edits() {
		for _, e := range all {
			files := edited(t, name, e)
			found := run(t, files).Errors()
			named := slices.ContainsFunc(found, func(f lint.Finding) bool {
				return strings.HasSuffix(f.Rule, "/"+e.rule) && f.Hint != ""
			})
			if e.rule == fine && len(found) > 0 || e.rule != fine && !named {
				t.Errorf("%s with %q for %q: want rule %q, got %v", name, e.new, e.old, e.rule, found)
			}
			for name, text := range files {
				files[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			if saved := run(t, files).Errors(); !slices.Equal(saved, found) {
				t.Errorf("%s with %q, saved on Windows: got %v, want %v", name, e.new, saved, found)
			}
		}
	}
}

const unselected = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n  template:\n" +
	"    spec: {containers: [{name: a, image: a}]}\n"

func TestWhatNoOtherFileSuppliesIsAnError(t *testing.T) {
	for _, c := range []struct {
		rule  string
		files rig.Files
	}{
		{
			"kubernetes/missing-field", rig.Files{
				"kustomization.yaml": "labels: [{pairs: {app: a}}]\nresources: [web.yaml]\n", "web.yaml": unselected,
			},
		},
		{"kubernetes/missing-field", rig.Files{"dispatch.yaml": unselected}},
		{"kubernetes/unknown-field", rig.Files{"patch.yaml": unselected + "  replica: 1\n"}},
		{
			"docker-compose/missing-field", rig.Files{
				"devcontainer.json": `{"dockerComposeFile": ["compose.yml"]}`,
				"compose.yml":       "services: {a: {command: b}}\n",
			},
		},
		{"ansible/unknown-field", rig.Files{"site.yml": "- hosts: all\n  task:\n    - ping:\n"}},
		{"nginx/undefined", rig.Files{"nginx.conf": "events {}\nhttp { limit_req zone=a; }\n"}},
		{"nginx/missing-field", rig.Files{"nginx.conf": "events {}\nhttp { server { listen 443 ssl; } }\n"}},
	} {
		if found := run(t, c.files).Errors(); len(found) != 1 || found[0].Rule != c.rule {
			t.Errorf("%v: want %s, got %v", c.files, c.rule, found)
		}
	}
}

func TestNoMessageQuotesASecret(t *testing.T) {
	const object = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for name, text := range map[string]string{
		"data.yaml":  object + "data: {a: 918273}\n",
		"whole.yaml": object + "stringData: a918273\n",
		"alias.yaml": object + "stringData: {a: *918273}\n",
		"env.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n" +
			"spec: {containers: [{name: a, image: a, env: [{name: DB_PASSWORD, value: 918273}]}]}\n",
		"compose.yaml":   "services: {a: {image: a, environment: ['DB_PASSWORD=918273${']}}\n",
		"compose.b.yaml": "services:\n  a:\n    environment:\n      password: |\n        918273${\n",
		"a.service":      "[Service]\nExecStart=./a --password=918273\n",
	} {
		if found := fmt.Sprint(run(t, rig.Files{name: text}).Errors()); found == "[]" ||
			strings.Contains(found, "918273") {
			t.Errorf("%s: %s", name, found)
		}
	}
}

func TestWhatCannotBeJudgedIsNoError(t *testing.T) {
	report := run(t, rig.Files{
		"overlay/kustomization.yaml": "kind: Component\npatches:\n  - path: scale.yaml\n",
		"overlay/scale.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\n" +
			"spec: {replicas: 3}\n",
		"volume/base/kustomization.yaml": "resources: [claim.yaml]\n",
		"volume/base/claim.yaml": "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: a}\n" +
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: TO_BE_SET}}}\n",
		"volume/small/kustomization.yaml": "resources: [../base]\npatches:\n- target: {name: a}\n" +
			"  patch: '- {op: replace, path: /spec/resources/requests/storage, value: 1Gi}'\n",
		"policy.yaml": "apiVersion: example.com/v1\nkind: Rule\n" +
			"metadata: {name: a, annotations: {level: 7.1}}\n",
		"rules/alerts_test.yaml":     "rule_files: [alerts.yaml]\nevaluation_interval: 1m\ntests: []\n",
		"updates/docker-compose.yml": "name: Bump Compose\nscms: {}\nsources: {}\ntargets: {}\n",
		".forgejo/workflows/ci.yml": "on: push\njobs:\n  a:\n    runs-on: docker\n    steps:\n" +
			"      - run: echo ${{ forgejo.ref }}\n",
		"template.yaml":         "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ name }}\n",
		"compose.override.yaml": "services:\n  web:\n    depends_on: [db]\n    ports: !reset []\n",
		"snippets/proxy.conf":   "proxy_pass http://shop;\nproxy_set_header Host $host;\nbrotli on;\n",
		"stream/nginx.conf":     "events {}\nstream { server { listen 5432; proxy_pass db:5432; } }\n",
		"lua/nginx.conf": "events {}\nhttp { server { location / { content_by_lua_block { " +
			"ngx.say('}') } } } }\n",
		"scripted/Jenkinsfile": "node { stage('A') { def m = [a: 1]; sh \"echo ${m['a']}\" } }\n",
		"json/main.tf":         "output \"a\" { value = var.elsewhere }\n",
		"calls/main.tf":        "output \"a\" { value = provider::aws::arn_parse(\"b\") }\n",
		"json/more.tf.json":    "{}",
		"loki/rules.yml": "groups:\n  - name: a\n    rules:\n      - alert: A\n" +
			"        expr: '{a=\"b\"} |= \"c\"'\n",
		"play.yml":                      "- hosts: all\n  tasks:\n    - community.general.anything: {a: 1}\n",
		"labelled/kustomization.yaml":   "labels: [{pairs: {app: a}, includeSelectors: true}]\nresources: [web.yaml]\n",
		"labelled/web.yaml":             unselected,
		"common/kustomization.yaml":     "commonLabels: {app: a}\nresources: [web]\n",
		"common/web/kustomization.yaml": "resources: [web.yaml]\n",
		"common/web/web.yaml":           unselected,
		"base/kustomization.yaml":       "resources: [web.yaml]\n",
		"base/web.yaml":                 unselected,
		"k8s/patch-replicas.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\n" +
			"spec: {replicas: 3}\n",
		".devcontainer/devcontainer.json":  `{"dockerComposeFile": ["../docker-compose.yml", "docker-compose.yml"]}`,
		".devcontainer/docker-compose.yml": "services:\n  web: {command: sleep infinity}\n",
		"app/.devcontainer/compose.yml":    "services:\n  web: {command: sleep infinity}\n",
		"included/nginx.conf": "events {}\nhttp { include zones.conf; server { listen 443 ssl; " +
			"limit_req zone=a; } }\n",
		"zoned/nginx.conf": "events {}\nhttp { server { limit_conn a 1; " +
			"} limit_conn_zone $uri zone=a:1m; }\n",
		"Dockerfile.j2":            "{% if a %}FROM a{% endif %}\n",
		"broken-but-not-ours.yaml": "a: [\n",
	})
	if found := report.Errors(); len(found) > 0 {
		t.Error(found)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	const levels = 10_000
	nest := func(opener, closer string) string {
		return strings.Repeat(opener, levels) + strings.Repeat(closer, levels) + "\n"
	}
	bomb := "x0: &x0 [a, a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("x%d: &x%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*x%d, ", i-1), 9))
	}
	padding := strings.Repeat("#\n", lint.MaxMegabytes<<19)
	for name, text := range valid(t) {
		tails := []string{padding, nest("a {", "}")}
		switch {
		case strings.Contains(name, "templates/"):
			tails = []string{padding, nest("{{ if 1 }}", "{{ end }}"), "{{ " + nest("(", ")") + " }}"}
		case name == "ansible/site.yml":
			tails = []string{padding, "- " + nest("[", "]"), "- " + strings.ReplaceAll(bomb, "\n", "\n  ")}
		case lint.HasSuffix(name, ".yml", ".yaml"):
			tails = []string{padding, "x: " + nest("[", "]"), "x: " + nest("{a: ", "}"), "x:\n" + nest("- ", ""), bomb}
		case strings.HasSuffix(name, ".tf"):
			tails = append(tails, "a = "+nest("!", ""), "a = "+nest("b ? c : ", ""), "a = b"+nest("[c]", ""),
				"a = 1e999999999", `a = "`+nest("%{if a}", "%{endif}"))
		case strings.HasSuffix(name, ".sh"):
			tails = []string{padding, nest("$(", ")"), nest("if ", "")}
		case name == "Makefile":
			tails = append(tails, nest("ifdef A\n", "endif\n"))
		}
		for _, tail := range tails {
			files := valid(t)
			files[name] = text + tail
			if found := run(t, files, name).Errors(); len(found) != 1 ||
				!strings.Contains(found[0].Message, "the limit of ") {
				t.Errorf("%s followed by %.30q: %.300v", name, tail, fmt.Sprint(found))
			}
		}
	}
}

func TestNoMangledFileCrashesALinter(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"", "{", "}", "[", "]", "(", ")", "\"", "'", "\\", "$", ":", "#", "=", "*", ",", ";", "\n", "\t", "- ", "null",
		"{{", "${", "\x00", "\xff",
	}
	files := valid(t)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		whole := files[name]
		for range 400 {
			text := whole
			for range 1 + random.IntN(3) {
				from := random.IntN(len(text) + 1)
				to := min(len(text), from+[]int{0, 1, 8, 40, len(text)}[random.IntN(5)])
				text = text[:from] + pieces[random.IntN(len(pieces))] + text[to:]
			}
			files[name] = text
			for _, finding := range run(t, files, name).Findings {
				if strings.HasSuffix(finding.Rule, "/"+lint.RuleUnfinished) {
					t.Fatalf("%v\n%q", finding, text)
				}
			}
		}
		files[name] = whole
	}
}
