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
	policy := func(value string) string { return "resource \"aws_iam_policy\" \"p\" {\npolicy = " + value + "\n}" }
	database := func(above, within string) string {
		return above + "\nresource \"aws_db_instance\" \"d\" {\n" + within + "\n  publicly_accessible = true\n}\n"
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
			"terraform",
			policy(`jsonencode({Statement = [{Effect = "Allow", Action = "*", Resource = "*", Sid = a.b}]})`),
			"2 HIGH admin-grant",
		},
		{"terraform", policy(`jsonencode({Statement = [{Effect = "Deny", Action = "*", Resource = "*"}]})`), ""},
		{"terraform", policy(`jsonencode({Statement = [{Effect = "Allow", Action = "*", Resource = a.b}]})`), ""},
		{
			"terraform",
			policy(`<<E
{"Statement": {"Sid": "${a.b}", "Effect": "Allow", "Action": ["*"], "Resource": "*"}}
E`), "2 HIGH admin-grant",
		},
		{
			"terraform", "data \"aws_iam_policy_document\" \"d\" {\nstatement {\nactions = [\"*\"]\n" +
				"resources = [\"*\"]\n}\n}", "3 HIGH admin-grant",
		},
		{
			"terraform",
			`resource "aws_iam_role_policy_attachment" "a" { policy_arn = "arn:${a.b}:policy/AdministratorAccess" }`,
			"1 HIGH admin-grant",
		},
		{"terraform", `resource "google_project_iam_member" "m" { role = "roles/owner" }`, "1 HIGH admin-grant"},
		{
			"cloudformation", "Resources: {R: {Type: 'AWS::IAM::Role', Properties: {Policies: [{PolicyDocument: " +
				"{Statement: [{Effect: Allow, Action: '*', Resource: '*'}]}}]}}}", "1 HIGH admin-grant",
		},
		{
			"kubernetes", "kind: ClusterRoleBinding\nroleRef: {name: cluster-admin}\n" +
				"subjects: [{name: 'system:unauthenticated'}]", "2 CRITICAL admin-grant",
		},
		{
			"kubernetes", "kind: ClusterRole\nrules:\n- {apiGroups: ['*'], resources: ['*'], verbs: ['*']}\n" +
				"- {apiGroups: ['*'], resources: ['*'], verbs: [get]}", "3 HIGH admin-grant",
		},
		{"terraform", database("", "  #checkov:skip=CKV_AWS_17:a demo"), "4 HIGH public-database: a demo"},
		{"terraform", database("", "  #checkov:skip=CKV_AWS_16:another rule"), "4 HIGH public-database"},
		{"terraform", database("#trivy:ignore:AVD-AWS-0180", ""), "4 HIGH public-database: a comment for trivy"},
		{"terraform", database("#trivy:ignore:AVD-AWS-0180:exp:2020-01-01", ""), "4 HIGH public-database"},
		{
			"terraform", database("", "  #tfsec:ignore:aws-rds-no-public-db-access"),
			"4 HIGH public-database: a comment for tfsec",
		},
		{"terraform", database("", "  # temper:ignore public-database a demo"), "4 HIGH public-database: a demo"},
		{"terraform", database("", "  # temper:ignore public-database"), "4 HIGH public-database"},
		{
			"terraform", database("", "  #checkov:skip=CKV_AWS_17:only this") + database("", ""),
			"4 HIGH public-database: only this, 9 HIGH public-database",
		},
		{"dockerfile", "FROM a\n# hadolint ignore=DL3002\nUSER root", "3 HIGH root-container: a comment for hadolint"},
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
			&scan.Target{Files: root.FS(), Formats: []lint.Format{lint.Format{Name: c.format}.Assumed()}},
			[]string{"f.tf"})
		got := slices.Repeat([]string{"unread"}, len(result.Gaps))
		for _, f := range result.Findings {
			got = append(got,
				strings.TrimSuffix(fmt.Sprint(f.Line, " ", f.Severity, " ", f.Rule, ": ", f.Silenced), ": "))
		}
		err = errors.Join(err, root.Close())
		if err != nil || strings.Join(got, ", ") != c.want || result.Idle != (c.want == "unread") {
			t.Errorf("%s\ngives %q (%v), want %q", c.text, got, err, c.want)
		}
	}
}
