package configcheck_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"temper/internal/configcheck"
	"temper/internal/lint/formats"
	"temper/internal/scan"
	"temper/internal/scan/misconfig"
)

// An edit replaces a text in a file. With no old text it writes a new file, and with neither it deletes one.
type edit struct{ file, old, new string }

func judge(t *testing.T, edits ...edit) configcheck.Result {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	before := fstest.MapFS{}
	for _, file := range archive.Files {
		before[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	after := maps.Clone(before)
	var paths []string
	for _, e := range edits {
		text, _ := fs.ReadFile(after, e.file)
		if !strings.Contains(string(text), e.old) {
			t.Fatalf("%s has no %q", e.file, e.old)
		}
		after[e.file] = &fstest.MapFile{Data: []byte(strings.Replace(string(text), e.old, e.new, 1))}
		if e.old+e.new == "" {
			delete(after, e.file)
		}
		paths = append(paths, e.file)
	}
	tree := func(files fstest.MapFS) configcheck.Tree {
		return configcheck.Tree{Files: files, Paths: slices.Sorted(maps.Keys(files))}
	}
	checker := configcheck.Checker{
		Formats: formats.All(), Scanners: []scan.Scanner{misconfig.Scanner()},
		Accepted: func(fs.FS) (scan.Policy, error) { return scan.Policy{}, nil },
	}
	r, err := checker.Check(t.Context(), configcheck.Change{Before: tree(before), After: tree(after), Paths: paths})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// outcome words the first thing that keeps a change from being verified.
func outcome(r configcheck.Result) string {
	switch {
	case len(r.Errors) > 0:
		return "error " + configcheck.Words(r.Errors)[0]
	case len(r.Warnings) > 0:
		return "warning " + configcheck.Words(r.Warnings)[0]
	case len(r.Unchecked) > 0:
		return fmt.Sprintf("unchecked %s: %s", r.Unchecked[0].File, r.Unchecked[0].Needs)
	}
	return "verified"
}

const quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: quota}\n"

func TestAMistakeIsFoundAtItsLineAndItsTwinIsVerified(t *testing.T) {
	const (
		overlay, web, custom = "prod/kustomization.yaml", "base/web.yaml", "custom/objects.yaml"
		values               = "vars/envs/a.tfvars"
		compose, tasks       = "app/compose.yaml", "roles/web/tasks/main.yml"
	)
	for _, c := range []struct{ file, old, wrong, right, want string }{
		{overlay, "namePrefix", "namePrefixes", "'namePrefix'", "error prod/kustomization.yaml:1: a kustomization has"},
		{
			overlay, "  - ../base\n", "  - ../base\n  - x.yaml\n", "  - ../base/\n",
			"error prod/kustomization.yaml:5: there",
		},
		{
			overlay, "sessionAffinity", "sessionAfinity", "externalName",
			"error prod/kustomization.yaml:13: spec has no field",
		},
		{overlay, "op: add", "op: test", "op: add ", "error prod/kustomization.yaml:"},
		{
			overlay, "      name: web", "      name: wev", "      name: w.*",
			"warning prod/kustomization.yaml:9: the patch",
		},
		{
			overlay, "name: shop/web", "name: site", "name: 'shop/web'",
			"warning prod/kustomization.yaml:15: no container",
		},
		{"prod/scale.yaml", "replicas: 3", "replica: 3", "replicas: 4", "error prod/scale.yaml:6: spec has no field"},
		{"prod/scale.yaml", "name: web", "name: website", "name: 'web'", "error prod/kustomization.yaml:5: kustomize"},
		{
			web, "    app: web\n", "    app: site\n", "    app: 'web'\n",
			"warning base/web.yaml:29: the selector matches",
		},
		{web, "targetPort: http", "targetPort: 80", "targetPort: 8080", "warning base/web.yaml:32: no container"},
		{web, "key: MODE", "key: MOOD", "key: MOOD, optional: true", "warning base/web.yaml:21: the ConfigMap has no"},
		{web, "- port: 80", "- port: 81", "- name: a\n      port: 80", "warning base/ingress.yaml:10: the Service"},
		{
			web, "image:", "imag:", "stdin: true\n          image:",
			"error base/web.yaml:14: an item of containers has no",
		},
		{
			"workloads/api.yaml", "  name: api\n", "  name: backend\n", "  name: 'api'\n",
			"warning scaling/api.yaml:7: there",
		},
		{custom, "every: 24h", "evry: 24h", "every: 12h", "error custom/objects.yaml:5: spec needs every"},
		{custom, "every: 24h", "every: daily", "every: 1h", `error custom/objects.yaml:6: "daily" is not of the form`},
		{custom, "24h", "24h\n  keep: 0", "24h\n  keep: 1", "error custom/objects.yaml:7: 0 is out of range"},
		{custom, "24h", "24h\n  mode: all", "24h\n  mode: full", "error custom/objects.yaml:7: mode must be"},
		{custom, "size: 1", "size: 2", "size:   1", "unchecked custom/objects.yaml: the definition of Widget"},
		{
			compose, "target: runtime", "target: prod", "target: builder",
			"warning app/compose.yaml:5: Dockerfile has no",
		},
		{compose, "context: .", "context: ./web", "context: ./", "warning app/compose.yaml:4: there is no web"},
		{
			compose, ":16", ":16\n    links: [mq]", ":16\n    links: [web]",
			`error app/compose.yaml:9: "mq" is not among`,
		},
		{compose, "  db:", "  postgres:", "  'db':", `warning app/compose.override.yaml:4: "db" is not among`},
		{
			compose, ":16", ":16\n    ports: ['80:1']", ":16\n    ports: ['81:1']",
			"warning app/compose.yaml:9: the service",
		},
		{
			"app/Dockerfile", "package.json", "package.json yarn.lock", "package*.json",
			"warning app/Dockerfile:2: there",
		},
		{"app/Dockerfile", "AS builder", "AS build", "AS Builder", `warning app/Dockerfile:4: "builder" is no stage`},
		{
			"app/Dockerfile", "AS runtime", "AS final", "AS RUNTIME",
			"warning app/compose.yaml:5: Dockerfile has no stage",
		},
		{"app/.dockerignore", "node_modules", "*.json", "*.md", "warning app/Dockerfile:2: .dockerignore keeps"},
		{tasks, "restart web", "reload web", "'web : restart web'", "warning " + tasks + ":5: there is no handler"},
		{
			tasks, "dest:", "destination:", "mode: '0644'\n    dest:",
			"warning " + tasks + ":4: template has no argument",
		},
		{tasks, "web.conf.j2", "web.j2", "'{{ name }}.j2'", "warning " + tasks + ":3: there is no web.j2"},
		{
			"roles/web/handlers/main.yml", "restart web", "bounce", "bounce\n  listen: restart web",
			"warning " + tasks + ":5",
		},
		{
			"infra/main.tf", "storage ", "storag ", "storage  ",
			"unchecked infra/main.tf: terraform or tofu, which is not",
		},
		{"infra/main.tf", "default = 1", "default = [1]", "default = 3", "unchecked infra/main.tf"},
		{values, "= 1", `= "two"`, `= "2"`, "warning " + values + ":1: count_of is not of"},
		{values, "count_of", "counts", "count_of ", "warning " + values + ":1: the module has no"},
		{values, "dev", "live", "prod", "warning " + values + ":2: stage fails"},
		{values, `/8"`, `/80"`, `/8" # ours`, "unchecked " + values},
		{".gitlab-ci.yml", "[compile]", "[build]", "[{job: compile}]", "warning .gitlab-ci.yml:4: needs names"},
		{".gitlab-ci.yml", "ci/jobs.yml", "ci/all.yml", "/ci/*.yml", "warning .gitlab-ci.yml:1: there is no"},
		{".gitlab-ci.yml", "ci/jobs.yml", "{template: a}", "[ci/jobs.yml, {template: a}]", "unchecked .gitlab-ci.yml"},
		{"call/main.tf", "= 1", "= [1]", "= 2", "warning call/main.tf:3: count_of is not of"},
		{"Makefile", "lint:", "lint:\n\techo $dir", "lint:\n\techo $$dir", "warning Makefile:3: make reads only"},
		{".github/workflows/a.yml", "3.12", "3.10", "'3.10'", "warning .github/workflows/a.yml:7: 3.10 is a number"},
		{compose, ":16", ":16\n    healthcheck: {test: [CMD, a b]}", ":17", "warning app/compose.yaml:9: CMD takes"},
		{"Makefile", "all: lint", "all: tests", "all: test", "warning Makefile:1: there is no target"},
		{"nginx.conf", "//app", "//api", "//api:80", "warning nginx.conf:4: there is no upstream"},
		{"app/Dockerfile", "json .", "json .\nRUN npm run b", "json .\nRUN npm ci", "warning app/Dockerfile:3: no"},
		{"infra/main.tf", "default = 1", "defaults = 2", "default = 2", "error infra/main.tf:2"},
	} {
		if got := outcome(judge(t, edit{c.file, c.old, c.wrong})); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q in %s: got %s, want %s", c.wrong, c.file, got, c.want)
		}
		if got := outcome(judge(t, edit{c.file, c.old, c.right})); got != "verified" {
			t.Errorf("%q in %s: got %s", c.right, c.file, got)
		}
	}
}

func TestWholeFilesAndWhatNothingCanJudge(t *testing.T) {
	listed := edit{"prod/kustomization.yaml", "  - ../base\n", "  - ../base\n  - quota.yaml\n"}
	for want, edits := range map[string][]edit{
		"warning prod/quota.yaml:1: no kustomization lists": {{"prod/quota.yaml", "", quota}},
		"error scaling/api.yaml:6: spec has no field": {
			{"old/pod.yaml", "hart", "hard"}, {"scaling/api.yaml", "spec:", "spec:\n  hart: {}"},
		},
		"warning chart/templates/config.yaml:6: .Values.count is not": {
			{"chart/templates/config.yaml", "| quote", "| add .Values.count | quote"},
		},
		"verified": {{"prod/quota.yaml", "", quota}, listed},
		"error base/kustomization.yaml:3: there is no ingress.yaml": {{"base/ingress.yaml", "", ""}},
		"warning app/Dockerfile:2: there is no package.json":        {{"app/package.json", "", ""}},
		"warning infra/main.tf:7: ":                                 {{"infra/main.tf", "= false", "= true"}},
		"warning chart/values.yaml:2: no template of the chart":     {{"chart/values.yaml", "1\n", "1\nreplicas: 2\n"}},
		"unchecked chart/values.yaml: helm, which is not installed": {{"chart/values.yaml", "1", "2"}},
		"unchecked remote/kustomization.yaml: a check of yours":     {{"remote/kustomization.yaml", "base", "other"}},
		"warning base/kustomization.yaml:2: kustomize cannot build": {
			{"base/kustomization.yaml", "s:", "s:\n  - ../prod"},
		},
		"warning base/web.yaml:14: a comment silences this": {
			{"base/web.yaml", "image:", "imag: a # temper:ignore unknown-field ours\n          image:"},
		},
		"warning infra/main.tf:7: a comment silences this": {
			{"infra/main.tf", "= false", "= true # tfsec:ignore:AWS-0180"},
		},
	} {
		if got := outcome(judge(t, edits...)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABuildFetchesNothingAndQuotesNoSecret(t *testing.T) {
	for _, entry := range []string{
		"resources: ['HTTP://127.0.0.1:9/a.yaml']", `Resources: ["\x68ttp://127.0.0.1:9/a.yaml"]`,
		"bases: ['git@127.0.0.1:a/b']", "patches: [{path: 'http://127.0.0.1:9/a'}]",
		"configMapGenerator: [{name: a, files: ['k=http://127.0.0.1:9/a']}]", "helmCharts: [{name: a}]",
		`transformers: ["{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a},` +
			` path: 'http://127.0.0.1:9/'}"]`,
	} {
		got := outcome(judge(t, edit{"new/kustomization.yaml", "", entry + "\n"}))
		if !strings.HasPrefix(got, "unchecked new/kustomization.yaml") {
			t.Errorf("%s: %s", entry, got)
		}
	}
	got := outcome(judge(t, edit{"new/kustomization.yaml", "", "resources: [a.yaml]\npatches: [{path: b.yaml}]\n"},
		edit{"new/a.yaml", "", quota}, edit{"new/b.yaml", "", "kind: Secret\nstringData: {a: hunter2-x9}\n"}))
	if !strings.HasPrefix(got, "error") || strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}
