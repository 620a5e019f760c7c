//go:build tools

package lint_test

import (
	"strings"
	"testing"

	"temper/test/rig"
)

func chartAndModule() rig.Files {
	return rig.Files{
		"shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 0.1.0\ndependencies:\n" +
			"- {name: sub, version: 0.1.0}\n- {name: common, version: 0.1.0, repository: 'file://../common'}\n" +
			"- {name: redis, version: 1.0.0, repository: 'http://127.0.0.1:9'}\n",
		"shop/values.yaml": "port: 80\nquota: {enabled: false}\nsub: {extra: {name: a}}\nredis: {auth: true}\n" +
			"labels: {}\naddresses: []\npassword: hunter2-x9\n",
		"shop/values-prod.yaml": "port: 443\n",
		"shop/templates/service.yaml": "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ include \"name\" . }}\n" +
			"spec:\n  ports:\n    - port: {{ .Values.port }}\n",
		"shop/templates/quota.yaml": "{{- if .Values.quota.enabled }}\napiVersion: v1\nkind: ResourceQuota\n" +
			"metadata:\n  name: a\nspec:\n  hard: {pods: 3}\n{{- end }}\n",
		"shop/charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 0.1.0\n",
		"shop/charts/sub/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n" +
			"  name: {{ .Values.extra.name }}\nimmutable: true\n",
		"common/Chart.yaml":           "apiVersion: v2\nname: common\nversion: 0.1.0\ntype: library\n",
		"common/templates/_names.tpl": `{{- define "name" }}{{ .Chart.Name }}{{ end }}`,
		"compose.yaml": "services:\n  a:\n    image: a:1\n" +
			"    deploy: {resources: {limits: {memory: 3M}}}\n",
		"stack.yaml":     "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n",
		"env/main.tf":    "module \"a\" {\n  source = \"../module\"\n}\n",
		"module/main.tf": "resource \"terraform_data\" \"a\" {\n  input = 1\n}\n",
	}
}

func TestWhatOnlyThisMachineOrAnInstallerLacksIsNoError(t *testing.T) {
	const chart = "apiVersion: v2\nname: a\nversion: 0.1.0\n"
	r := withTools(t, rig.Files{
		"nginx.conf":            "user nobody-here;\nevents {}\n",
		"prometheus.yml":        "otlp: {promote_resource_attributes: [a]}\n",
		"rule.yaml":             "apiVersion: example.com/v1\nkind: Rule\nmetadata: {name: a, annotations: {b: 7.1}}\n",
		"bare/Chart.yaml":       chart,
		"bare/values.yaml":      "stage:\n",
		"bare/templates/a.yaml": `{{- if hasPrefix "prod" .Values.stage }}{{ end }}`,
		"part/Chart.yaml": chart +
			"dependencies: [{name: b, version: 1.0.0, repository: 'http://127.0.0.1:9'}]\n",
		"part/templates/a.yaml": `{{ include "b.labels" . }}`,
	})
	delete(r.Env, "TEMPER_SANDBOX")
	if said := r.Temper("lint"); said.Exit != 0 || !strings.Contains(said.String(), "helm dependency build") {
		t.Error(said)
	}
}

func TestAChangeIsJudgedByWhatTheRealProgramsMakeOfIt(t *testing.T) {
	const service, quota = "shop/templates/service.yaml", "shop/templates/quota.yaml"
	labels := func(indent string) string {
		return "  {{- with .Values.labels }}\n  labels: {{- toYaml . | nindent " + indent + " }}\n  {{- end }}\nspec:"
	}
	branch := func(key string) string {
		return "  {{- with .Values.addresses }}\n  " + key + ": {{ toJson . }}\n  {{- end }}\n  ports:"
	}
	for _, c := range []struct{ file, old, wrong, right, want string }{
		{service, "  ports:", "  port:", "  type: ClusterIP\n  ports:", service + `:6: spec has no field "port"`},
		{"shop/values.yaml", "port: 80", "port: web", "port: 81", "shop/values.yaml:1: port must be a whole number"},
		{"shop/values-prod.yaml", "443", "70000", "8443", "shop/values-prod.yaml:1: port is 70000"},
		{quota, "hard:", "limits:", "scopes: []\n  hard:", quota + `:7: spec has no field "limits"`},
		{quota, ".quota.enabled", ".quota.size", ".quota.enabled ", "no values of the chart's make it render"},
		{"shop/values.yaml", "auth: true", "auth: false", "auth:  true", "run helm dependency build"},
		{"shop/charts/sub/templates/map.yaml", "immutable: true", "immutable: 1", "immutable: false", "map.yaml:5"},
		{service, "  ports:", branch("externalIP"), branch("externalIPs"), `spec has no field "externalIP"`},
		{service, "  ports:", "  selector: {{ .Values.password }}\n  ports:", "  ports: ", `not "[masked]"`},
		{service, "spec:", labels("2"), labels("4"), "indented too little"},
		{"compose.yaml", "a:1", "a:1\n    mem_limit: 5M", "a:1\n    mem_limit: 3M", "distinct values"},
		{"stack.yaml", "Queue", "Queu", "Queue\n    Properties: {DelaySeconds: 1}", "E3006"},
		{"module/main.tf", "input =", "inputs =", "triggers_replace =", "module/main.tf:2: Unsupported argument"},
		{"env/main.tf", "}\n", "}\nresource \"terraform_data\" \"b\" { a = 1 }\n",
			"}\nresource \"terraform_data\" \"b\" {}\n", "env/main.tf:4: Unsupported argument"},
	} {
		t.Run(c.wrong, func(t *testing.T) {
			t.Parallel()
			files := chartAndModule()
			r := withTools(t, files)
			r.Env["PATH"] += ":" + rig.Tool(t, "formats", "bin")
			delete(r.Env, "TEMPER_SANDBOX")
			r.Write(rig.Files{c.file: strings.Replace(files[c.file], c.old, c.wrong, 1)})
			if said := r.Temper("verify"); said.Exit != 2 || !strings.Contains(said.String(), c.want) {
				t.Errorf("want %s:\n%s", c.want, said)
			}
			r.Write(rig.Files{c.file: strings.Replace(files[c.file], c.old, c.right, 1)})
			if said := r.Temper("verify"); said.Exit != 0 {
				t.Errorf("with %q:\n%s", c.right, said)
			}
		})
	}
}

func TestAProgramThatGivesUpOnAChangedFileLeavesItUnchecked(t *testing.T) {
	const config = "events {}\nhttp { server { listen 8080; } }\n"
	r := withTools(t, rig.Files{"nginx.conf": config})
	delete(r.Env, "TEMPER_SANDBOX")
	r.Write(rig.Files{"nginx.conf": strings.Replace(config, "8080;", "8080; brotli on;", 1)})
	if said := r.Temper("verify"); said.Exit != 2 ||
		!strings.Contains(said.String(), `nothing could check all of nginx.conf`) {
		t.Error(said)
	}
}
