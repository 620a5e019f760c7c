package impact

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"temper/internal/devops"
	"temper/internal/secret"
)

func listed(i Impact) string {
	var all []string
	for _, c := range i.Changes {
		all = append(all, fmt.Sprint(c.Action, " ", c.Resource))
	}
	return strings.Join(all, ", ")
}

// The files are what OpenTofu printed for one plan.
func TestEachFormOfAPlanCountsTheSame(t *testing.T) {
	for _, name := range []string{"plan.txt", "plan.json", "plan.jsonl"} {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		const stamp = "2026-03-01T10:00:00.1234567Z "
		for _, text := range []string{
			string(text), stamp + "$ make plan\n" + stamp + strings.ReplaceAll(string(text), "\n", "\n"+stamp),
			behind("10:00:00  ", text), behind("[plan] ", text), behind("10:00:00.123 STDOUT terraform: ", text),
			behind("[2026-03-01T10:00:00.123Z] 10:00:00.123 STDOUT [live/db] tofu: ", text),
		} {
			i, err := Assess(text)
			if err != nil || i.Counts != (Counts{Create: 1, Update: 1, Replace: 2, Delete: 3}) ||
				i.Risk != High || len(i.Changes) != 9 {
				t.Errorf("%s: %v, %+v, %s", name, err, i.Counts, listed(i))
			}
			if digest := i.Digest(1<<16, secret.New()); strings.Contains(digest, "plainOld") ||
				strings.Contains(digest, "plainNew") || strings.Contains(digest, "NewPw") {
				t.Errorf("%s:\n%s", name, digest)
			}
		}
	}
}

func hunk(name, lines string) string {
	return "--- a/" + name + "\n+++ b/" + name + "\n@@ -1,9 +1,9 @@\n" + lines
}

func TestAssess(t *testing.T) {
	const bucket = "resource \"aws_s3_bucket\" \"b\" {\n  bucket = \"b\"\n}\n"
	signed := func(sign, text string) string {
		return sign + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+sign) + "\n"
	}
	for name, c := range map[string]struct {
		text, want string
		risk       Risk
	}{
		"a database": {
			"  # module.a[\"x.y\"].aws_db_instance.d[0] must be replaced\n",
			"replace module.a[\"x.y\"].aws_db_instance.d[0]", Critical,
		},
		"only its settings": {
			"  # aws_s3_bucket_versioning.v will be destroyed\n", "delete aws_s3_bucket_versioning.v", High,
		},
		"drift and reading": {
			"  # aws_s3_bucket.b has been deleted\n  # data.a.b will be read during apply\n" +
				"  # aws_s3_bucket.b will be created\nPlan: 1 to add, 0 to change, 0 to destroy.\n",
			"create aws_s3_bucket.b", Low,
		},
		"a plan's end alone": {"Plan: 0 to add, 0 to change, 2 to destroy.\n", "", High},
		"going public": {
			"  # aws_db_instance.d will be updated in-place\n      ~ publicly_accessible = false -> true\n",
			"update aws_db_instance.d", High,
		},
		"going private": {
			"  # aws_db_instance.d will be updated in-place\n      ~ publicly_accessible = true -> false\n",
			"update aws_db_instance.d", Medium,
		},
		"a role": {"  # aws_iam_role.r will be created\n", "create aws_iam_role.r", High},
		"a fragment": {
			`+ resource "aws_s3_bucket" "main" { bucket = "my-bucket" }`, "create aws_s3_bucket.main", Low,
		},
		"a block that goes": {hunk("main.tf", signed("-", bucket)), "delete aws_s3_bucket.b", Critical},
		"to another file":   {hunk("a.tf", signed("-", bucket)) + hunk("b.tf", signed("+", bucket)), "", Low},
		"to another folder": {
			hunk("a/a.tf", signed("-", bucket)) + hunk("b/a.tf", signed("+", bucket)),
			"delete aws_s3_bucket.b, create aws_s3_bucket.b", Critical,
		},
		"an example in docs": {hunk("README.md", signed("-", bucket)), "update README.md", Medium},
		"a quoted plan": {
			hunk("notes.md", "+  # aws_s3_bucket.b will be destroyed\n"), "update notes.md", Medium,
		},
		"a removed comment": {
			"--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n x\n", "update q.sql", Medium,
		},
		"a binary file": {
			"diff --git a/x.png b/x.png\ndeleted file mode 100644\nBinary files a/x.png and /dev/null differ\n",
			"delete x.png", Medium,
		},
		"a claim": {
			hunk("k.yaml", "-kind: PersistentVolumeClaim\n-metadata:\n-  name: data\n----\n kind: Service\n"),
			"delete PersistentVolumeClaim data", Critical,
		},
		"a service": {
			hunk("compose.yml", " services:\n   web:\n+    privileged: true\n-  db:\n-    image: pg\n"),
			"update service web, delete service db", High,
		},
		"kubectl diff": {
			"--- /tmp/LIVE-1/v1.Namespace..a\t2026\n+++ /tmp/MERGED-2/v1.Namespace..a\t2026\n@@ -1 +0,0 @@\n" +
				"-kind: Namespace\n", "delete Namespace a", Critical,
		},
		"a dry run": {
			"deployment.apps/a configured (server dry run)\nservice/a unchanged\nstatefulset.apps \"b\" deleted\n",
			"delete statefulset b, update deployment a", Critical,
		},
		"helm diff": {
			"prod, web, Deployment (apps) has been added:\n+ kind: Deployment\n", "create Deployment prod/web", Low,
		},
		"a list, and no diff": {"- milk\n- eggs\n", "", Medium},
		"nothing":             {" \n", "", Low},
		"Terragrunt's units": {
			"10:00:00.123 STDOUT [db] tofu:   # aws_db_instance.d will be updated in-place\n" +
				"10:00:00.124 STDOUT [app] tofu:   # aws_instance.a will be updated in-place\n" +
				"10:00:00.125 STDOUT [db] tofu:       ~ publicly_accessible = false -> true\n",
			"update aws_db_instance.d, update aws_instance.a", High,
		},
	} {
		if i, err := Assess(c.text); err != nil ||
			listed(i) != c.want || i.Risk != c.risk || (i.Format == Unknown) != strings.Contains(name, "no diff") {
			t.Errorf("%s: %v, %s at %s risk, as %s", name, err, listed(i), i.Risk, i.Format)
		}
	}
}

func TestWhatCannotBeCountedWholeIsRefused(t *testing.T) {
	for text, why := range map[string]string{
		`{"version": 4, "resources": []}`: "no Terraform plan", `{"resource_changes": [{"add`: "cut off",
		`{"errored": true}`:                  "error",
		`{"@level":"info","type":"version"}`: "cut off", "Planning failed. Terraform encountered an error": "error",
	} {
		if _, err := Assess(text); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestALargeDiffHasASmallDigest(t *testing.T) {
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, "+---\n+kind: ConfigMap\n+metadata:\n+  name: same\n+  db_password: hunter%d\n", i)
	}
	i, err := Assess(hunk("k.yaml", lines.String()))
	if digest := i.Digest(4096, secret.New()); err != nil ||
		len(digest) > 4200 || strings.Contains(digest, "hunter") || !strings.Contains(digest, "name: same") {
		t.Errorf("%v:\n%s", err, digest)
	}
}

func TestADigestHasNoSecret(t *testing.T) {
	for _, diff := range []string{
		hunk("v.tf",
			" variable \"pw\" {\n-  default = \"hunter2\"\n+  default = \"hunter3\"\n   sensitive = true\n }\n"),
		hunk("db-secret.yaml", "-  conn: hunter2\n+  conn: |\n+    hunter3 and more\n"),
		hunk("app.yaml", " - name: DB_PASSWORD\n-  value: hunter2\n+  value: hunter3\n"),
		hunk(".env", "+DSN=hunter2\n"),
		`{"resource_changes": [{"address": "a.b", "change": {"actions": ["create"], "after": {"x": ["hunter2"], ` +
			`"copy": "hunter2"}, "after_sensitive": {"x": true}}}]}`,
	} {
		i, err := Assess(diff)
		if digest := i.Digest(1<<16, secret.New()); err != nil ||
			strings.Contains(digest, "hunter") || len(i.Changes) == 0 {
			t.Errorf("%v:\n%s", err, digest)
		}
	}
}

func behind(prefix string, text []byte) string {
	return prefix + strings.ReplaceAll(string(text), "\n", "\n"+prefix)
}

func TestAReplacementIsForcedByAnAttribute(t *testing.T) {
	i, err := Assess(`  # a.b must be replaced
-/+ resource "a" "b" {
      ~ name        = "a" -> "b"
      ~ definitions = jsonencode(
          ~ [
              ~ {
                  ~ image = "1" -> "2"
                },
            ] # forces replacement
`)
	if err != nil || i.Changes[0].Attribute != "definitions" {
		t.Errorf("%v, %+v", err, i.Changes)
	}
}

func TestHazards(t *testing.T) {
	block := func(kind, lines string) string { return "resource \"" + kind + "\" \"r\" {\n  " + lines + "\n}\n" }
	database := func(lines string) string { return block("aws_db_instance", lines) }
	const service = "kind: Service\nmetadata:\n  name: web\n"
	const internal = "  annotations:\n    service.beta.kubernetes.io/aws-load-balancer-internal: \"true\"\n"
	const balanced = "spec:\n  type: LoadBalancer\n"
	for _, c := range []struct{ path, before, after, want string }{
		{"a.tf", database("publicly_accessible = false"), database("publicly_accessible = true"), "publicly_access"},
		{"a.tf", database("publicly_accessible = true"), database("publicly_accessible   = true\n  port = 1"), ""},
		{"a.tf", database("port = 1"), database("port = 1 # not publicly_accessible = true"), ""},
		{"a.tf", database("port = 1"), database("count = 0\n  port = 1"), "deletes it and its data"},
		{"a.tf", database("port = 1"), database("count = var.on ? 1 : 0\n  port = 1"), "may delete it"},
		{"a.tf", database("count = 3"), database("count = 2"), "deletes it"},
		{"a.tf", database("count = 1"), database("count = 2"), ""},
		{"a.tf", database(`engine = "mysql"`), database(`engine = "postgres"`), "may replace it"},
		{"a.tf", database("deletion_protection = true\n  port = 1"), database("port = 1"), "loses deletion_protection"},
		{"a.tf", block("aws_instance", "for_each = var.all"), block("aws_instance", "for_each = {}"), "deletes it"},
		{"a.tf", "", block("aws_route", `cidr_block = "0.0.0.0/0"`), ""},
		{"a.tf", "", block("aws_iam_role", `name = "a"`), "controls access"},
		{"a.tf", "", "module \"b\" {\n  block_public_acls = true\n}\n", ""},
		{
			"a.tf", "variable \"public\" {\n  default = false\n}\n", "variable \"public\" {\n  default = true\n}\n",
			"public = true",
		},
		{"a.tfvars", "cidrs = []\n", "cidrs = [\"0.0.0.0/0\"]\n", "0.0.0.0/0"},
		{"a.yaml", service + "spec:\n  type: ClusterIP\n", service + balanced, "Service web gets type: LoadBalancer"},
		{"a.yaml", service + internal, service + internal + balanced, ""},
		{"a.yaml", service + internal + balanced, service + balanced, "loses"},
		{"values.yaml", "service: {}\n", "service: {type: NodePort}\n", "NodePort"},
		{"stack.yaml", "", "Resources:\n  D:\n    Properties:\n      PubliclyAccessible: true\n", "PubliclyAccessible"},
	} {
		got := strings.Join(Hazards([]devops.Update{{Path: c.path, Before: c.before, After: c.after}}), "; ")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("from\n%sto\n%sgot %q, want %q", c.before, c.after, got, c.want)
		}
	}
}
