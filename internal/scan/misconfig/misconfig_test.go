package misconfig_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/lint"
	"temper/internal/scan"
	"temper/internal/scan/misconfig"
)

func TestRules(t *testing.T) {
	const pod = "kind: CronJob\nspec:\n  template:\n    spec:\n"
	const step = "jobs:\n  j:\n    steps:\n"
	ingress := func(rule string) string {
		return "variable \"from\" { default = [\"0.0.0.0/0\"] }\nresource \"aws_security_group\" \"g\" {\ningress {\n" +
			rule + "\n}\n}"
	}
	dynamic := func(loop, port string) string {
		return fmt.Sprintf(
			"resource \"aws_security_group\" \"g\" {\ndynamic \"ingress\" {\n%s\ncontent {\n"+
				"cidr_blocks = [\"0.0.0.0/0\"]\nfrom_port = %s\nto_port = %[2]s\n}\n}\n}", loop, port)
	}
	for _, c := range []struct{ format, text, want string }{
		{"terraform", `resource "aws_s3_bucket_acl" "b" { acl = "public-read" }`, "1 CRITICAL public-bucket"},
		{"terraform", `resource "aws_s3_bucket_acl" "b" { acl = var.unknown }`, ""},
		{
			"terraform",
			`resource "aws_s3_bucket_policy" "b" { policy = jsonencode({Statement = [{Effect = "Allow", ` +
				`Principal = "*"}]}) }`, "1 CRITICAL public-bucket",
		},
		{
			"terraform",
			`resource "aws_s3_bucket_policy" "b" { policy = jsonencode({Statement = [{Effect = "Deny", ` +
				`Principal = "*"}]}) }`, "",
		},
		{
			"terraform", `resource "google_storage_bucket_iam_binding" "b" { members = [a.b, "allUsers"] }`,
			"1 CRITICAL public-bucket",
		},
		{"terraform", `resource "aws_db_instance" "d" { publicly_accessible = true }`, "1 HIGH public-database"},
		{
			"terraform", ingress("cidr_blocks = var.from\nfrom_port = 22\nto_port = 22"),
			"4 CRITICAL open-security-group",
		},
		{
			"terraform", ingress("cidr_blocks = var.from\nfrom_port = 0\nto_port = 0\nprotocol = -1"),
			"4 CRITICAL open-security-group",
		},
		{
			"terraform", ingress("ipv6_cidr_blocks = [\"::/0\"]\nfrom_port = 8080\nto_port = 8081"),
			"4 HIGH open-security-group",
		},
		{"terraform", ingress("cidr_blocks = var.from\nfrom_port = 443\nto_port = 443"), ""},
		{"terraform", ingress("cidr_blocks = [\"10.0.0.0/8\"]\nfrom_port = 22\nto_port = 22"), ""},
		{
			"terraform",
			"resource \"google_compute_firewall\" \"f\" {\nsource_ranges = [\"0.0.0.0/0\"]\n" +
				"allow { ports = [\"3389\"] }\n}", "2 CRITICAL open-security-group",
		},
		{"terraform", dynamic("for_each = [22, 443]", "ingress.value"), "5 CRITICAL open-security-group"},
		{
			"terraform", dynamic("for_each = {a = {port = 81}}\niterator = it", "it.value.port"),
			"6 HIGH open-security-group",
		},
		{"terraform", dynamic("for_each = toset([80, 443])", "ingress.value"), ""},
		{"terraform", dynamic("for_each = []", "22"), ""},
		{"terraform", dynamic("for_each = var.unknown", "ingress.value"), "5 MEDIUM open-security-group"},
		{
			"terraform",
			"resource \"aws_s3_bucket_acl\" \"b\" {\nfor_each = toset([\"private\", \"public-read\"])\n" +
				"acl = each.key\n}", "3 CRITICAL public-bucket",
		},
		{
			"cloudformation",
			`{"Resources": {"B": {"Type": "AWS::S3::Bucket", "Properties": {"AccessControl": "PublicRead"}}, ` +
				`"C": {"Type": "AWS::S3::Bucket"}}}`, "1 CRITICAL public-bucket",
		},
		{
			"cloudformation",
			"Resources: {P: {Type: 'AWS::S3::BucketPolicy', Properties: {PolicyDocument: {Statement: [{Effect: " +
				"Allow, Principal: {AWS: '*'}}]}}}}", "1 CRITICAL public-bucket",
		},
		{
			"cloudformation",
			"Parameters: {From: {Default: 0.0.0.0/0}}\nResources:\n  G:\n    Type: AWS::EC2::SecurityGroup\n" +
				"    Properties:\n      SecurityGroupIngress:\n" +
				"      - {CidrIp: !Ref From, FromPort: 22, ToPort: 22}\n" +
				"      - {CidrIp: 0.0.0.0/0, FromPort: 443, ToPort: 443}", "7 CRITICAL open-security-group",
		},
		{
			"cloudformation",
			"{\n\t\"Resources\": {\n\t\t\"D\": {\"Type\": \"AWS::RDS::DBInstance\", " +
				"\"Properties\": {\"PubliclyAccessible\": true}}\n\t}\n}", "3 HIGH public-database",
		},
		{
			"helm",
			"{{/*\nprivileged: true */}}\n# runAsUser: 0\nprivileged: {{ .Values.p }}\nc: {privileged: true, " +
				"runAsUser: 1000}\nhostPID: true", "5 HIGH privileged-container, 6 MEDIUM host-namespace",
		},
		{
			"github-actions", "on: issues\nenv: {T: '${{ github.event.issue.title }}'}\n" +
				step +
				"    - {run: 'echo ${{ env.U }}', env: {U: '${{ env.T }}'}}\n" +
				"    - {run: 'echo ${{ env.T }}', env: {T: safe}}", "6 CRITICAL script-injection",
		},
		{"terraform", "resource {", "unread"},
		{
			"kubernetes", pod + "      containers:\n      - securityContext: {privileged: true, runAsUser: 0}",
			"6 HIGH privileged-container, 6 HIGH root-container",
		},
		{
			"kubernetes", pod + "      hostPID: true\n      containers: [{name: c}]",
			"5 MEDIUM host-namespace, 6 MEDIUM root-container",
		},
		{"kubernetes", pod + "      securityContext: {runAsNonRoot: true}\n      containers: [{name: c}]", ""},
		{
			"docker-compose",
			"services:\n  a:\n    user: '0:0'\n    volumes: [/var/run/docker.sock:/s, ./data:/etc, /etc]",
			"3 HIGH root-container, 4 HIGH host-mount",
		},
		{"dockerfile", "FROM a AS base\nUSER app\nFROM b\nUSER root\nFROM base", ""},
		{"dockerfile", "FROM a\nUSER app\nFROM b\nuser root", "4 HIGH root-container"},
		{"dockerfile", "FROM a\nUSER app\nFROM b", "3 MEDIUM root-container"},
		{
			"github-actions", "on: [issues]\n" + step + "    - run: echo ${{ github.event.issue.title }}",
			"5 CRITICAL script-injection",
		},
		{
			"github-actions", "on: pull_request\n" + step + "    - run: git push ${{github.head_ref}}",
			"5 HIGH script-injection",
		},
		{
			"github-actions", "on: issues\n" +
				step +
				"    - {run: 'echo \"$T\" ${{ github.event.issue.number }} ${{ contains(github.event.issue.body, " +
				"1) }}', env: {T: '${{ github.event.issue.title }}'}}", "",
		},
		{
			"github-actions", "on: {pull_request_target: }\n" +
				step +
				"    - {uses: actions/checkout@v4, with: {ref: '${{ github.event.pull_request.head.sha }}'}}\n" +
				"    - run: make", "5 CRITICAL untrusted-checkout",
		},
	} {
		dir := t.TempDir()
		root, err := os.OpenRoot(dir)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "f.tf"), []byte(c.text), 0o644))
		if err != nil {
			t.Fatal(err)
		}
		result, err := misconfig.Scanner().Scan(t.Context(),
			&scan.Target{Root: root, Formats: []lint.Format{lint.Format{Name: c.format}.Assumed()}}, []string{"f.tf"})
		got := slices.Repeat([]string{"unread"}, len(result.Gaps))
		for _, f := range result.Findings {
			got = append(got, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Rule))
		}
		err = errors.Join(err, root.Close())
		if err != nil || strings.Join(got, ", ") != c.want || result.Idle != (c.want == "unread") {
			t.Errorf("%s\ngives %q (%v), want %q", c.text, got, err, c.want)
		}
	}
}
