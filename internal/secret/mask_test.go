package secret_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"temper/internal/proc"
	"temper/internal/secret"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// filler makes up a token's random part, so that this file holds nothing that a scanner would report.
func filler(n int) string { return strings.Repeat("aB3dE6gH9", n)[:n] }

const keyHeader, keyFooter = "-----BEGIN RSA PRIVATE " + "KEY-----", "-----END RSA PRIVATE " + "KEY-----"

func TestKnownValues(t *testing.T) {
	for name, c := range map[string]struct {
		variables  map[string]string
		text, want string
	}{
		"each time": {
			map[string]string{"DEPLOY_TOKEN": "tangerine"}, "tangerine, xtangeriney", "[masked], x[masked]y",
		},
		"lower-case name": {map[string]string{"db_password": "tangerine"}, "tangerine", "[masked]"},
		"MySQL's name": {
			map[string]string{"MYSQL_PWD": "tangerine", "PWD": "/home/me"}, "tangerine /home/me", "[masked] /home/me",
		},
		"one in another": {
			map[string]string{"A_KEY": "tangerine", "B_KEY": "big-tangerine-tree"}, "a big-tangerine-tree",
			"a [masked]",
		},
		"overlapping": {map[string]string{"A_KEY": "abcdefgh", "B_KEY": "efghijkl"}, "abcdefghijkl", "[masked]"},
		"within a shape": {
			map[string]string{"A_KEY": filler(9)}, "ghp_" + filler(9) + "zzzzzzzzzzzzzzzz", "[masked]",
		},
		"several lines": {
			map[string]string{"APP_SECRET": "first-half\r\nsecond-half\n"}, "> second-half", "> [masked]",
		},
		"quoted":     {map[string]string{"DB_PASS": `tan"ge\rine`}, `{"p":"tan\"ge\\rine"}`, `{"p":"[masked]"}`},
		"in a query": {map[string]string{"DB_PASS": "tan/ge+rine"}, "?p=tan%2Fge%2Brine", "?p=[masked]"},
		"a URL's password": {
			map[string]string{"DATABASE_URL": "postgres://app:tangerine@db/app"}, "bad login tangerine at db",
			"bad login [masked] at db",
		},
		"part of the mask": {map[string]string{"A_KEY": "masked"}, "[masked]", "[masked]"},
		"in base64":        {map[string]string{"DB_PASS": "tangerine"}, "p: dGFuZ2VyaW5l", "p: [masked]"},
		"too short":        {map[string]string{"USE_AUTH": "true"}, "true", "true"},
		"a stand-in": {
			map[string]string{"POSTGRES_PASSWORD": "postgres"}, "fix the postgres driver", "fix the postgres driver",
		},
		"a file's name": {
			map[string]string{"SSH_AUTH_SOCK": "/tmp/agent", "TOKEN_FILE": "/run/token"}, "/tmp/agent /run/token",
			"/tmp/agent /run/token",
		},
		"about signing in": {
			map[string]string{"AUTH_URL": "http://localhost", "AUTH_PROVIDER": "github"}, "http://localhost github",
			"http://localhost github",
		},
		"a name that looks": {
			map[string]string{"GIT_AUTHOR_NAME": "Tester", "MAX_TOKENS": "100000", "KEYBOARD": "dvorak"},
			"Tester 100000 dvorak", "Tester 100000 dvorak",
		},
	} {
		if got := secret.New(c.variables).Mask(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestShapes(t *testing.T) {
	masker := secret.New()
	for _, c := range []struct{ before, hidden, after string }{
		{"key ", "sk-ant-api03-" + filler(40), "."},
		{"(", "sk_live_" + filler(24), ")"},
		{"", "ghp_" + filler(36), ""},
		{"", "github_pat_" + filler(60), ""},
		{"token: ", "ghs_12345_eyJ" + filler(30) + ".eyJ" + filler(900) + "." + filler(40) + "-_" + filler(300), "\n"},
		{"(", "hvs." + filler(90), ")"},
		{"?t=", "dop_v1_" + strings.Repeat("0a1b2c3d", 8), "&page=2"},
		{"", "AGE-SECRET-KEY-1" + strings.ToUpper(filler(58)), ""},
		{"AccountName=a;AccountKey=", filler(86) + "==", ";EndpointSuffix=x"},
		{"\x1b[31m", "dckr_pat_" + filler(27), "\x1b[0m"},
		{`"one\n`, "pul-" + strings.Repeat("0a1b2c3d9e", 4), `\n"`},
		{"", "glrt-" + filler(40) + ".01.1a2b3c4d5", ". Then"},
		{"Bearer ", strings.Repeat(filler(9)+"+/", 400), ","},
		{"https://aws:", filler(1500), "@pypi.internal/simple"},
		{`{"auths":{"r":{"auth":"`, "dXNlcjpxN1J3MlplOVR4NFlj", `"}}}`},
		{`{\"api_key\":\"`, filler(20), `\"}`},
		{"- name: DB_PASSWORD\n  value: ", filler(16), "\n"},
		{"kind: Secret\ndata:\n  a: ", filler(16), "\n"},
		{"", "glpat-" + filler(20), ""},
		{"id=", "AKIA" + strings.ToUpper(filler(16)), ";"},
		{"", "AIza" + filler(35), ""},
		{"", "xoxb-" + filler(30), ""},
		{"", "npm_" + filler(36), ""},
		{"", "hf_" + filler(34), ""},
		{"", "eyJ" + filler(20) + ".eyJ" + filler(30) + "." + filler(30), ""},
		{"https://hooks.slack.com/services/", "T000/B000/" + filler(24), ""},
		{"postgres://app:", "hunter2", "@db:5432/app"},
		{"redis://:", "p@ss", "@cache/0"},
		{"Authorization: Bearer ", filler(32), "\n"},
		{`export DB_PASSWORD="`, filler(12), `"`},
		{"DJANGO_SECRET_KEY=", filler(40), ""},
		{"a\n", keyHeader + "\n" + filler(64) + "\nAQ==\n" + keyFooter, "\nb"},
		{`{"key": "`, keyHeader + `\n` + filler(64) + `\n` + keyFooter, `\n"}`},
		{"", keyHeader + "\nProc-Type: 4,ENCRYPTED\n\n" + filler(64) + "\n" + keyFooter, ""},
		{"cut short: ", keyHeader + "\n" + filler(20), ""},
	} {
		text, want := c.before+c.hidden+c.after, c.before+secret.Hidden+c.after
		if got := masker.Mask(text); got != want || masker.Mask(got) != want {
			t.Errorf("%q became %q and then %q, want %q", text, got, masker.Mask(got), want)
		}
	}
}

func TestOrdinaryCodeIsLeftAlone(t *testing.T) {
	masker := secret.New()
	for _, text := range []string{
		`if strings.HasPrefix(text, "` + keyHeader + `") {` + "\n\treturn x509.ParsePKCS1PrivateKey(block)\n}",
		`fmt.Sprintf("postgres://%s:%s@%s/app", user, password, host)`,
		"DATABASE_URL=postgres://app:${DB_PASSWORD}@db/app",
		"https://user:$TOKEN@example.com https://user:<password>@example.com",
		`f"amqp://{user}:{password}@{host}"`,
		"http://localhost:3000/@scope/name http://localhost:3000?to=me@example.com ssh://git@example.com:22/a.git",
		`{"url":"http://localhost","mail":"me@example.com"}`,
		`TOKEN=os.environ["TOKEN"]`,
		"app.config.update(SECRET=load_secret(), API_KEY=settings.API_KEY)",
		"const API_KEY=process.env.API_KEY;",
		"GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} PASSWORD=$1",
		"Authorization: Bearer ${token}",
		`<div class="sk-fading-circle-container"> task-runner-with-a-long-name-2`,
		"commit 4d59cb01e55fecb4ed7a41d5959e920a02828ed8 npm_config_registry hf_hub_download",
		"cloud.google.com/go/auth v0.20.0 h1:" + filler(43) + "=",
		"ARG GOOGLEAPIS_VERSION=2af421884dd468d565137215c946ebe4e245ae26 CACHE_KEY=2af421884dd468d565137215c946ebe4",
		"uses: sourcegraph/scip-go@4d59cb01e55fecb4ed7a41d5959e920a02828ed8",
		`"integrity": "sha512-` + filler(86) + `==", "key": "` + filler(32) + `"`,
		"tls.Certificate{PrivateKey: testRSA2048PrivateKey, Token: s.GetEc2InstanceProfileArn(id)}",
		"--- PASS: TestX25519aB3dE6 (0.01s)",
		`const begin, filler, end = "` + keyHeader + `", "a line that is long enough to be taken for a key", "` +
			keyFooter + `"`,
		"한글과 \xff bytes",
	} {
		if got := masker.Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// streamed masks text as the readers of a process's output do.
func streamed(masker *secret.Masker, chunks ...string) string {
	var shown strings.Builder
	var keys secret.KeyFilter
	lines := proc.Lines{Max: 1 << 20, Each: func(line []byte) {
		shown.WriteString(masker.Mask(keys.Line(string(line))) + "\n")
	}}
	for _, chunk := range chunks {
		_, _ = lines.Write([]byte(chunk))
	}
	lines.Flush()
	return shown.String()
}

func TestASecretSplitAcrossChunksIsHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[0-9][A-Z0-9가-힣+/"]{5,40}`).Draw(t, "value")
		noise := rapid.StringMatching(`[ \n][a-z \n]{0,30} `)
		before, between := noise.Draw(t, "before"), noise.Draw(t, "between")
		var chunks []string
		for rest := before + value + between + "ghp_" + filler(36); rest != ""; {
			n := rapid.IntRange(1, min(len(rest), 12)).Draw(t, "chunk")
			chunks, rest = append(chunks, rest[:n]), rest[n:]
		}
		got := streamed(secret.New(map[string]string{"API_TOKEN": value}), chunks...)
		if want := before + secret.Hidden + between + secret.Hidden + "\n"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestKeysInAStream(t *testing.T) {
	for name, c := range map[string]struct{ text, want []string }{
		"whole": {
			[]string{keyHeader, filler(64), filler(64), "AQ==", keyFooter, "PASS"},
			[]string{keyHeader, secret.Hidden, secret.Hidden, secret.Hidden, keyFooter, "PASS"},
		},
		"in a log": {
			[]string{"app | " + keyHeader, "db | ready", "app | " + filler(64), "app | AQ==", "app | " + keyFooter},
			[]string{"app | " + keyHeader, "db | ready", secret.Hidden, secret.Hidden, "app | " + keyFooter},
		},
		"a value under its name": {
			[]string{"- name: API_TOKEN", "  value: " + filler(20), "- name: BUILD", "  value: " + filler(20)},
			[]string{"- name: API_TOKEN", "  value: " + secret.Hidden, "- name: BUILD", "  value: " + filler(20)},
		},
		"only mentioned": {
			[]string{"want " + keyHeader, "--- FAIL: TestKey", "FAIL"},
			[]string{"want " + keyHeader, "--- FAIL: TestKey", "FAIL"},
		},
	} {
		if got, want := streamed(secret.New(), strings.Join(c.text, "\n")), strings.Join(c.want, "\n")+
			"\n"; got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
	}
}

// Each text is a near miss repeated. Were the time quadratic, this test would not end in time.
func TestNearMissesTakeLinearTime(t *testing.T) {
	masker := secret.New(map[string]string{"A_KEY": "aaaaaaab"})
	for _, unit := range []string{
		"a", "aaaaaaab", "://a:", "://a:b@", "sk-", "eyJaaaaaaaa.", "TOKEN= ", "Bearer ", "TOKEN=abcdefgh(",
		keyHeader + "!", "curl ", "mysql\n", "key", "secret\n", "ghp_" + filler(36) + ".", "token=" + filler(12) + " ",
	} {
		text := strings.Repeat(unit, 256<<10/len(unit))
		if got := masker.Mask(text + "\naaaaaaab"); !strings.HasSuffix(got, secret.Hidden) {
			t.Errorf("after many %q, a secret was missed", unit)
		}
	}
}
