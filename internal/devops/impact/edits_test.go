package impact

import "testing"

func TestRiskIsNeitherHiddenNorLowForWhatWasNotRead(t *testing.T) {
	diff := func(name, hunk string) string { return "--- a/" + name + "\n+++ b/" + name + "\n" + hunk }
	for _, c := range []struct {
		text string
		want Risk
	}{
		{"[ERROR]\n[pipeline failed]\n", Medium},
		{"  # aws_s3_object.a will be created\n  + resource \"aws_s3_object\" \"a\" {\n", Medium},
		{"10:00:00.1 STDOUT [a] tofu: No changes. All is well.\n10:00:01.1 STDERR [b] tofu: Error: locked\n", Medium},
		{diff("values.yaml", "@@ -1,4 +1,4 @@\n web:\n-  type: LoadBalancer\n+  type: ClusterIP\n"+
			" db:\n-  type: ClusterIP\n+  type: LoadBalancer\n"), High},
		{diff("kustomization.yaml", "@@ -1,1 +1,4 @@\n patches:\n+- op: replace\n+  path: /spec/type\n"+
			"+  value: LoadBalancer\n"), High},
		{diff("kustomization.yaml", "@@ -1,1 +1,3 @@\n replicas:\n+- name: web\n+  count: 0\n"), High},
	} {
		if got, err := Assess(c.text); err != nil || got.Risk != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.text, got.Risk, err, c.want)
		}
	}
}
