//go:build tools && linux

package host

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/test/forge"
	"temper/test/rig"
)

// secret has all that a shell or systemd could take for something else.
const secret = "a \"b\" $HOME `c` \\d %h #e!"

func TestInstall(t *testing.T) {
	t.Parallel()
	m, faulty := boot(t), faultyRelease(t)
	want(t, m.Temper("host", "install", "--host", "ssh://root@127.0.0.1:1"), 1, "ssh failed", "Connection refused")
	want(t, m.Temper("host", "install", "--host", "guest@127.0.0.1"), 1, "cannot become root")
	want(t, m.Temper("host", "config", "deployer@127.0.0.1"), 0)
	want(t, m.Temper("host", "status"), 1, "not installed", "temper host install")

	first := m.Temper("host", "install")
	want(t, first, 0, "set APP_ID in /etc/temper/temper.env", "put the App's key at /var/lib/temper/app.pem",
		"ANTHROPIC_API_KEY", "temper host deploy")
	if strings.Contains(first.Stdout, "bubblewrap") {
		t.Errorf("bubblewrap works, but: %s", first)
	}
	installed := m.root("cat /var/log/installed")
	want(t, rig.Outcome{Stdout: installed}, 0, " bubblewrap npm\n",
		"npm install --global --no-audit --no-fund @anthropic-ai/claude-code@2.")
	want(t, m.Temper("host", "deploy", "--binary", faulty), 1, "not complete", "set APP_ID")
	want(t, m.Temper("host", "status"), 1, "not healthy", "dead")

	// A second time it adds what is sent, and keeps what was there.
	m.root("echo ANTHROPIC_API_KEY=mine >>/etc/temper/temper.env")
	for _, key := range []string{"old key", "new key"} {
		m.Write(rig.Files{
			"key.pem": key,
			"vars": "\ufeffAPP_ID=1\r\nPRIVATE_KEY_PATH=key.pem\r\nexport WEBHOOK_SECRET=s\r\n" +
				"ALLOWED_ACCOUNTS='a, b'\r\nANTHROPIC_API_KEY=\r\nLABEL_PREFIX=doobee:\r\n",
		})
		if again := m.Temper("host", "install", "--env-file", "vars"); again.Exit != 0 ||
			strings.Contains(again.Stdout, "temper.env") {
			t.Fatal(again)
		}
	}
	same(t, m.root("cat /var/log/installed"), installed)
	same(t,
		m.root(
			`. /etc/temper/temper.env; echo "$ALLOWED_ACCOUNTS $ANTHROPIC_API_KEY $LABEL_PREFIX"; `+
				`grep -h . $PRIVATE_KEY_PATH*
		stat -c '%a %U' /etc/temper/temper.env $PRIVATE_KEY_PATH /var/lib/temper; find /tmp -name run.sh`),
		"a, b mine doobee:\nnew key\nold key\n600 root\n600 temper\n700 temper")

	m.root("echo exits >/opt/faults")
	want(t, m.Temper("host", "deploy", "--binary", faulty), 1, "no earlier version", "the faulty release gives up")
	m.root("echo foreign >/opt/faults")
	want(t, m.Temper("host", "deploy", "--binary", faulty), 1, "does not run there as Temper")
	m.root(`printf '#!/bin/sh\necho s390x\n' >/usr/local/bin/uname; chmod +x /usr/local/bin/uname`)
	want(t, m.Temper("host", "deploy"), 2, "is linux/s390x", "GOARCH=s390x")
	want(t, m.Temper("host", "ssh", "--", "id -un; exit 7"), 7, "deployer\n")
	same(t, m.root("ls -A /opt/temper"), "")

	want(t, m.Temper("lint", filepath.Join(rig.Source(), "internal/host/remote/temper.service")), 0)
}

func TestDeployLosesNoJob(t *testing.T) {
	t.Parallel()
	m := boot(t)
	hub, faulty := m.github(), faultyRelease(t)
	shop := hub.NewRepo("acme/shop", forge.Files{"temper.toml": "[verify]\nchecks = ['test -e done']\n"},
		forge.RepoOptions{Private: true})
	hub.Install(shop)
	m.Write(rig.Files{"key.pem": string(hub.PrivateKey()),
		"vars": "APP_ID=4242\nPRIVATE_KEY_PATH=key.pem\nWEBHOOK_SECRET='" +
			secret + "'\nALLOWED_ACCOUNTS=acme\nPORT=4600\nGITHUB_API_URL=" + hub.API})
	want(t, m.Temper("host", "config", "root@127.0.0.1"), 0)
	want(t, m.Temper("host", "install", "--env-file", "vars"), 0, "port 4600")
	// The agent works until it is told to finish, and notes what it can read of the server's secrets.
	m.root(`cat >/opt/agent.sh <<'END'
until [ -e /opt/finish ]; do sleep 0.1; done
{ id -un; cat /var/lib/temper/app.pem /etc/temper/temper.env; env | grep WEBHOOK; } >done 2>/dev/null
echo '<promise>COMPLETE</promise>'
END
mkdir /etc/systemd/system/temper.service.d
printf '[Service]\nExecStart=\nExecStart=/opt/temper/temper serve --drain 10ms --agent command --agent-command "sh ` +
		`/opt/agent.sh"\n' >/etc/systemd/system/temper.service.d/test.conf
systemctl daemon-reload`)
	want(t, m.Temper("host", "deploy"), 0, "Temper is healthy", "0 running, 0 waiting")
	same(t, m.root("systemctl is-enabled temper; systemd-analyze verify /etc/systemd/system/temper.service"), "enabled")

	dev := shop.Grant("dev", "write")
	dev.Label(dev.OpenIssue("Make the file done", ""), "temper:solve")
	m.await("the agent", func() bool { return m.root("pgrep -fc '^sh /opt/agent.sh' || :") != "0" })
	for _, c := range []struct{ faults, wait, outcome string }{
		{"sick", "1s", "the earlier version is running again, with every job"},
		{"migrates exits", "1m", "on the store as it was before the deploy, with every job"},
		{"migrates late", "1m", "It has GitHub send again what was accepted since"},
	} {
		m.root("echo " + c.faults + " >/opt/faults")
		want(t, m.Temper("host", "deploy", "--binary", faulty, "--wait", c.wait), 1, c.outcome)
	}
	want(t, m.Temper("host", "status", "--format", "json"), 0, `"healthy":true`)

	m.root("touch /opt/finish")
	m.await("the pull request", func() bool { return len(shop.Pulls()) > 0 })
	same(t, shop.Files(shop.Pulls()[0].HeadSHA)["done"], "temper\n")
	m.root("cd /; runuser -u temper -- env TEMPER_HOME=/var/lib/temper/state /opt/temper/temper history verify")

	// This one is sound, and its deploy goes on without the connection.
	m.root(": >/opt/faults")
	want(t, m.interrupt("stopping the service", "host", "deploy", "--binary", faulty), 130, "goes on to its end")
	m.root("flock /run/temper-host.lock true")
	want(t, m.Temper("host", "status"), 0, "Temper is healthy")
	same(t, m.root("ls /opt/temper; /opt/temper/temper --version"), "temper\ntemper.previous\ntemper version faulty")
	if lines := m.Temper("host", "logs", "-n", "2"); strings.Count(lines.Stdout, "\n") != 2 ||
		!strings.Contains(lines.Stdout, "listens on 4600") {
		t.Error(lines)
	}
	want(t, m.interrupt("listens on 4600", "host", "logs"), 0, "listens on 4600")
}

// interrupt runs Temper, and presses Ctrl-C once it has said the text.
func (m *machine) interrupt(text string, args ...string) (o rig.Outcome) {
	m.t.Helper()
	cmd := m.Command(args...)
	cmd.Stdout = &proc.Lines{Max: 1000, Each: func(line []byte) {
		o.Stdout += string(line) + "\n"
		if strings.Contains(string(line), text) {
			_ = cmd.Process.Signal(os.Interrupt)
		}
	}}
	cmd.Stderr = cmd.Stdout
	_ = cmd.Run()
	o.Exit = cmd.ProcessState.ExitCode()
	return o
}

// github starts a stand-in on the machine's loopback, whose deliveries reach the service.
func (m *machine) github() (hub *forge.Server) {
	m.inside(func() { hub = forge.New(forge.Options{}) })
	m.t.Cleanup(hub.Close)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:4600"})
	proxy.Transport = &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(_ context.Context, network, address string) (conn net.Conn, err error) {
			m.inside(func() { conn, err = net.Dial(network, address) })
			return conn, err
		},
	}
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Deliveries fail during a deploy.
	front := httptest.NewServer(proxy)
	m.t.Cleanup(front.Close)
	hub.SetHook(front.URL+"/webhook", secret)
	return hub
}

// faultyRelease builds testdata/server.
func faultyRelease(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "temper")
	if out, err := exec.Command("go", "build", "-o", binary, "./testdata/server").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}
