package devops

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"temper/internal/secret"
)

func TestUntouchedLinesKeepTheirBytes(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]{1,4}[ \té]{0,2}`), 2, 8, rapid.ID).Draw(r, "lines")
		saved, at := make([]string, len(lines)), rapid.IntRange(0, len(lines)-2).Draw(r, "at")
		for i, line := range lines {
			saved[i] = line + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "ending")
		}
		mark := rapid.SampledFrom([]string{"", byteOrderMark}).Draw(r, "mark")
		head, tail := mark+strings.Join(saved[:at], ""), strings.Join(saved[at+1:], "")
		if rapid.Bool().Draw(r, "unended") {
			tail = strings.TrimRight(tail, "\r\n")
		}
		original := head + saved[at] + tail
		text, err := proposal{edits: []edit{{lines[at] + "\n", "NEW\n"}}}.applyTo(plain(original))
		if got := restoreEncoding(original, text); err != nil ||
			got != head+"NEW\n"+tail && got != head+"NEW\r\n"+tail {
			r.Fatalf("%q became %q (%v)", original, got, err)
		}
	})
}

func TestNewYAMLHasItsUsualOrder(t *testing.T) {
	const jumbled = "# CI.\njobs:\n  z:\n    steps:\n      - run: |\n          a\n\n          b\n        name: Two\n" +
		"    # Cheap.\n    runs-on: x\n  a: {uses: y}\n\non: push\nname: CI\n"
	const want = "# CI.\nname: CI\n\non: push\njobs:\n  z:\n    # Cheap.\n    runs-on: x\n    steps:\n" +
		"      - name: Two\n        run: |\n          a\n\n          b\n  a: {uses: y}\n"
	if got := ordered("github-actions", "ci.yml", jumbled); got != want {
		t.Errorf("%s", got)
	}
	const anchored = "jobs: &j {}\non: *j\n---\nkind: x\n"
	if got := ordered("github-actions", "ci.yml", anchored); got != anchored {
		t.Errorf("%s", got)
	}
}

func TestSecretsGoAsPlaceholdersAndComeBack(t *testing.T) {
	const text = `environment:
  - DB_PASSWORD=s3cr-one
  - "API_KEY=s3cr-two"
env:
  - name: SMTP_PASS
    value: 's3cr three'
command: redis-server --requirepass s3cr-four
url: https://u:s3cr-five@host.example/x
variable "db_password" {
  default = "s3cr-six"
}
ENV NPM_TOKEN s3cr-seven
DB_PASSWORD: &pw s3cr-a
API_TOKEN: >-
  s3cr-b

  s3cr-c
A_PASSWORD: correct horse s3cr-d # why
list:
  - PW2_PASSWORD=${V:-s3cr-e}
  - X=${DB_PASSWORD:-s3cr-f}
  - DSN=app:s3cr-g@tcp(db:3306)/app
  - NEO4J_AUTH=neo4j/s3cr-h
  - APP_KEY=base64:s3cr-i
  - MEILI_MASTER_KEY=a s3cr-j
  - RABBITMQ_ERLANG_COOKIE=s3cr-k
  - value: s3cr-l
    name: API_SECRET
test: ["CMD", "mysqladmin", "ping", "-ps3cr-m"]
check: redis-cli -a s3cr-n ping && curl -u admin:s3cr-o http://x
RUN echo "root:s3cr-p" | chpasswd
resource "a" "b" {
  secret_string = "s3cr-q"
}
resource "a" "c" {
  type  = "SecureString"
  value = "s3cr-r"
}
variable "x" {
  default   = "s3cr-s"
  sensitive = true
}
note: __SECRET_1__ and [masked]
---
kind: Secret
stringData:
  a: s3cr-eight
  b: |
    s3cr-nine
type: Opaque
---
id-token: write
password: ${FROM_ENV}
secretName: tls
token = var.token
`
	configMasker := secret.New().ConfigMasker()
	configMasker.Learn(text)
	covered := configMasker.Cover(text)
	back, err := configMasker.Uncover(covered, covered)
	if strings.Contains(covered, "s3cr") || !strings.HasSuffix(covered,
		"type: Opaque"+strings.Split(text, "type: Opaque")[1]) || back != text || err != nil {
		t.Errorf("%s\n%v", covered, err)
	}
	if _, err := configMasker.Uncover(covered, covered+"label: x__SECRET_1__y\n"); err == nil {
		t.Error("a secret was copied into a label")
	}
}

func TestARepliesFileIsItsCodeAlone(t *testing.T) {
	const before = "FROM node:22\nCOPY . .\nCMD [\"node\"]\n"
	for reply, want := range map[string]string{
		"Here it is:\n```dockerfile\n" +
			before + "USER node\n```\nBuild with:\n```bash\ndocker build .\n```\n": before + "USER node\n",
		strings.Replace(before, "22", "24", 1):                      strings.Replace(before, "22", "24", 1),
		"````\n" + before + "```\n````\n":                           before + "```\n",
		"Add this:\n```\nFROM node:22\nUSER node\n```\n":            "leaves out",
		"```\nFROM node:22\n# ... rest unchanged\nUSER node\n```\n": "leaves out",
		"Which user do you want?":                                   "no part of a file",
		"FILE: Dockerfile\n" + before + "\nThis runs it as root.\n": "no part of a file",
		"```\n" + before + "```\nOr:\n```\n" + before + "```\n":     "several code blocks",
		"```\n" + before + "```sh\nx\n```\nUSER node\n```\n":        "another within it",
	} {
		var got string
		proposals, err := parseReply(reply, "Dockerfile")
		if err == nil {
			got, err = proposals[0].applyTo(before)
		}
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v", reply, got, err)
		}
	}
}
