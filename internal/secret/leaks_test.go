package secret_test

import (
	"strings"
	"testing"

	"temper/internal/secret"
)

func TestWhatMustNotBeHandedOn(t *testing.T) {
	masker := secret.New(map[string]string{
		"API_TOKEN": "FAKEtok9f8e7d6c5b4a", "DB_PASSWORD": "tangerine", "SMTP_PASS": "hunter2x9",
		"DATABASE_URL": "postgres://app:s3cr3t-pw@db/app", "": "stored under any name",
		"OTHER_TOKEN": "your-api-key-goes-here", "JWT_SECRET": "my-local-development-secret",
		"KEY_PREFIX": "shop-sessions-in-europe", "SSH_KEY": "/home/me/.ssh/id_ed25519",
		"NEXT_PUBLIC_KEY": filler(30), "ACCOUNT_CREDENTIALS": "{\n\"type\": \"service_account\",\n}",
	})
	key := keyHeader + "\n" + strings.ToUpper(filler(64)) + "\n" + keyFooter
	for _, c := range []struct{ path, text, want string }{
		{"f", "x = FAKEtok9f8e7d6c5b4a", "API_TOKEN"},
		{"f", "\x00RkFLRXRvazlmOGU3ZDZjNWI0YQ==", "API_TOKEN"},
		{"f", "DB_PASSWORD=tangerine", "DB_PASSWORD"},
		{"f", "login(hunter2x9)", "SMTP_PASS"},
		{"f", "postgres://app:s3cr3t-pw@db/app", "DATABASE_URL"},
		{"f", "stored under any name", "stored"},
		{"f", "ghp_q" + filler(20) + "zZ" + filler(13), "github-token"},
		{"f", "pul-" + strings.Repeat("0a1b2c3d9e", 4) + ",", "pulumi-api-token"},
		{"deploy/id", key, secret.PrivateKey},
		{"api/.env", "MAIL_PASSWORD=" + filler(14), "assigned-secret"},

		{"f", "a tangerine, and xhunter2x9", ""},
		{"f", "your-api-key-goes-here my-local-development-secret shop-sessions-in-europe", ""},
		{"f", `/home/me/.ssh/id_ed25519 "type": "service_account", ` + filler(30), ""},
		{"f", "ghp_" + strings.Repeat("x", 36) + " AKIA" + "IOSFODNN7EXAMPLE", ""},
		{"f", "ghp_FAKE" + filler(28) + "zzzz ghp_1234567890abcdefghijklmnopqrstuvwxyz", ""},
		{"f", "sk_test_" + filler(24) + " eyJ" + filler(20) + ".eyJ" + filler(20) + "." + filler(20), ""},
		{"f", `password = "` + filler(14) + `"`, ""},
		{"tls/testdata/key.pem", key, ""},
	} {
		var got []string
		for _, leak := range masker.Leaks(c.path, "first\n"+c.text) {
			if leak.Rule+leak.Variable == "" {
				leak.Variable = "stored"
			}
			got = append(got, leak.Rule+leak.Variable)
			if leak.Line != 2 {
				t.Errorf("%q: on line %d", c.text, leak.Line)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q: %q, want %q", c.text, got, c.want)
		}
	}
}

func TestAPatchSaysWhereARealValueIs(t *testing.T) {
	const head = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,2 +1,7 @@\n - name: API_TOKEN\n"
	patch := head + "-  value: q" + filler(20) + "\n+  value: " + filler(20) + "\n+literal: [masked]\n" +
		"+" + keyHeader + "\n+" + filler(64) + "\n+" + keyFooter + "\n\\ No newline at end of file\n"
	want := head + "-  value: [masked]\n+  value: [masked]\n" + secret.RealValue + "+literal: [masked]\n" +
		"+[masked]\n+[masked]\n+[masked]\n\\ No newline at end of file\n" + secret.RealValue
	if got := secret.New().MaskPatch(patch); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
