package leaks_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"temper/internal/scan"
	"temper/internal/scan/leaks"
)

// noise returns text that looks random, so that no file here holds anything like a real secret.
func noise(length int) string {
	const alphabet = "q7Rw2Ze9Tx4Yc1Uv8Ib3On6Pm5AkSlDjFhG0"
	var text strings.Builder
	for i := range length {
		text.WriteByte(alphabet[(i*i+3*i)%31+i%5])
	}
	return text.String()
}

// find scans a file that has the text.
func find(t *testing.T, text string) []scan.Finding {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if err := root.WriteFile("f", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	target := &scan.Target{Files: root.FS(), Paths: []string{"f"}}
	outcome := scan.Run(t.Context(), []scan.Scanner{leaks.Scanner()}, []scan.Category{scan.Secrets}, target)
	if len(outcome.Errors) > 0 {
		t.Fatal(outcome.Errors)
	}
	return outcome.Findings
}

func TestEverySecretCounts(t *testing.T) {
	const count = 3000
	var tokens []string
	for i := range count {
		tokens = append(tokens, fmt.Sprintf("ghp_%s%04d", noise(32), i))
	}
	// The last file is read in several pieces, whose ends fall among the tokens.
	for _, between := range []string{"\n", " ", strings.Repeat(" ", 6000) + "\n"} {
		found := find(t, strings.Join(tokens, between))
		if len(found) != count {
			t.Fatalf("%d findings, want %d", len(found), count)
		}
		if last, want := found[count-1].Line, 1+(count-1)*strings.Count(between, "\n"); last != want {
			t.Errorf("the last is on line %d, want %d", last, want)
		}
	}
}

func TestSecretsAreFoundAndNeverShown(t *testing.T) {
	for _, c := range []struct{ rule, before, secret, after string }{
		{"aws-access-key", "id = AKIA", strings.ToUpper(noise(16)), ""},
		{"aws-secret-key", `aws_secret_access_key: "`, noise(40), `"`},
		{"github-token", "token: ghp_", noise(36), "\r"},
		{"model-key", "OPENAI_API_KEY=sk-proj-", noise(48), ""},
		{"private-key", "-----BEGIN RSA PRIVATE KEY-----\n", noise(64), "\n-----END RSA PRIVATE KEY-----"},
		{"private-key", `{"private_key": "-----BEGIN PRIVATE KEY-----\n`, noise(64), `\n"}`},
		{"password-in-address", "url: postgres://app:", noise(12), "@db.internal.net/app"},
		{"assigned-secret", `  DB_PASSWORD = "`, noise(14), `"`},
		{"assigned-secret", "ENV API_TOKEN ", noise(18), ""},
		{"assigned-secret", "env: [{name: DB_PASSWORD, value: ", noise(16), "}]"},
		{"assigned-secret", `{"name":"API_KEY","value":"`, noise(16), `"}`},
		{"assigned-secret", "secret: ab/", noise(16), "/" + noise(9)},
		{"slack-token", strings.Repeat("é\xff", 400) + " xoxb-1234-", noise(24), ""},
	} {
		found := find(t, "first line\n"+c.before+c.secret+c.after+"\nlast line")
		if len(found) != 1 ||
			found[0].Rule != c.rule || found[0].Line != 2 || strings.Contains(fmt.Sprint(found), c.secret[:6]) {
			t.Errorf("%s: %+v", c.rule, found)
		}
	}
}

func TestAValueOnTheLineAfterItsName(t *testing.T) {
	pair := "- name: DB_PASSWORD\r\n  value: " + noise(16)
	if found := find(t, pair+" # gitleaks:allow\r\n"+pair+"\r\n"); len(found) != 1 || found[0].Line != 4 {
		t.Errorf("%+v", found)
	}
}

func TestOrdinaryCodeHasNone(t *testing.T) {
	for _, line := range []string{
		"password = os.environ['DB_PASSWORD']", "token: ${{ secrets.GITHUB_TOKEN }}", "secret = config.auth.secret2",
		"api_key: your-api-key-123",
		"AKIA" + "IOSFODNN7EXAMPLE", "postgres://postgres:postgres@db.local/app",
		"https://user:${PASSWORD}@example.com", "secret: tls-cert-2024",
		`if strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----") {`, "password := hashPassword2(input)",
		"token = /var/run/secrets/token1",
		`secret: "projects/123/secrets/db1/versions/2"`, "password: secret/data/App1/db#pw2",
		"token = prod/eu-west-1/payments/API_KEY2",
		"secret: arn:aws:secretsmanager:us-east-1:123456789012:secret:prodDb-Ab12Cd", "ENV TOKEN_FILE /run/token1",
		"ENV API_TOKEN $BUILD_TOKEN_2",
		"- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {name: db, key: password}}\n- name: BUILD\n  value: " +
			noise(16),
		"task-management-dashboard-component-library-v2-styles", "password = \"" + noise(14) + "\" // gitleaks:allow",
	} {
		if found := find(t, line); len(found) > 0 {
			t.Errorf("%s: %+v", line, found)
		}
	}
}
