//go:build tools

// Package cluster runs workers that share PostgreSQL and a git remote, and no disk.
// It needs root, for its network namespaces.
package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"temper/internal/app/record"
	"temper/test/company"
	"temper/test/postgres"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// hubAddress is where the database and the remote are, in a network that has no way out.
const hubAddress = "192.0.2.1"

// A cluster is a user's repository, on a machine that has the database and the remote too.
type cluster struct {
	*machine
	database *postgres.Server
	remote   string
	machines int
	// certificate is set where the database demands TLS. With a poolMode, each machine has a PgBouncer.
	certificate company.Certificate
	poolMode    string
}

// A machine has a network namespace and a home folder of its own.
type machine struct {
	*rig.Repo
	t      *testing.T
	holder int
	link   string
	worker *rig.Daemon
}

func newMachine(t *testing.T, files rig.Files) *machine {
	t.Helper()
	holder := exec.Command("unshare", "--net", "sh", "-c", "echo ready; exec sleep 3600")
	daemon := rig.Start(t, holder)
	daemon.Until("there is a namespace", func() bool { return daemon.Log() == "ready\n" })
	m := &machine{Repo: rig.NewRepo(t, files), t: t, holder: holder.Process.Pid}
	m.Within = []string{"nsenter", "--net", "--target", fmt.Sprint(m.holder)}
	m.Sh("/usr/sbin/ip link set lo up")
	return m
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	c := &cluster{machine: newMachine(t, rig.Files{"README": "hello\n"})}
	c.remote = c.Home + "/remote.git"
	c.Sh(`/usr/sbin/ip link add name hub type bridge
		/usr/sbin/ip address add ` + hubAddress + `/24 dev hub; /usr/sbin/ip link set dev hub up
		git init -q --bare ~/remote.git; git -C ~/remote.git config core.logAllRefUpdates true
		git remote add origin git://` + hubAddress + `/remote.git`)
	var err error
	c.database, err = postgres.Start(hubAddress, c.Within...)
	if err == nil {
		t.Cleanup(c.database.Close)
		c.Env["TEMPER_DATABASE_URL"], err = c.database.NewDatabase()
	}
	if err != nil {
		t.Fatal(err)
	}
	daemon := rig.Start(t, c.Program(c.Sh("git --exec-path")+"/git-daemon", "--verbose", "--listen="+hubAddress,
		"--export-all", "--enable=receive-pack", "--max-connections=0", "--base-path="+c.Home))
	daemon.Until("the remote is served", func() bool { return strings.Contains(daemon.Log(), "Ready") })
	return c
}

// join adds a machine to the network.
func (c *cluster) join() *machine {
	c.t.Helper()
	m := newMachine(c.t, nil)
	c.machines++
	m.link, m.Env["TEMPER_DATABASE_URL"] = fmt.Sprint("link", c.machines), c.Env["TEMPER_DATABASE_URL"]
	c.Sh(fmt.Sprintf(`/usr/sbin/ip link add name %[1]s type veth peer name eth0 netns %d
		/usr/sbin/ip link set dev %[1]s master hub up`, m.link, m.holder))
	m.Sh(fmt.Sprintf("/usr/sbin/ip address add 192.0.2.%d/24 dev eth0; /usr/sbin/ip link set dev eth0 up",
		1+c.machines))
	if c.poolMode != "" {
		c.startPooler(m)
	}
	return m
}

func (m *machine) work(flags ...string) *machine {
	m.t.Helper()
	m.worker = rig.Start(m.t, m.Command(append([]string{"worker", "--no-sandbox", "--drain=1ms"}, flags...)...))
	m.worker.Until("the worker works", func() bool { return strings.Contains(m.worker.Log(), "msg=working") })
	return m
}

func (m *machine) has(name string) bool {
	_, err := os.Stat(m.Home + "/" + name)
	return err == nil
}

// queued returns the flags that hand work to an agent with this script. Its prompt is in $prompt.
func queued(script, check string, more ...string) []string {
	return append([]string{
		"--queue", "--check", check, "--agent-command",
		"prompt=$(cat); " + script + "; echo '<promise>COMPLETE</promise>'",
	}, more...)
}

func (c *cluster) tasks() (tasks []record.Receipt) {
	c.t.Helper()
	outcome := c.Temper("list", "--limit=0", "--format=json")
	if err := json.Unmarshal([]byte(outcome.Stdout), &tasks); err != nil {
		c.t.Fatal(outcome)
	}
	return tasks
}

func (c *cluster) unfinished() int {
	return len(slices.DeleteFunc(c.tasks(), func(r record.Receipt) bool {
		return !r.Status.Held() && r.Status != "interrupted"
	}))
}

func (c *cluster) remoteRefs(prefix string) []string {
	return strings.Fields(c.Sh("git -C ~/remote.git for-each-ref --format='%(refname:lstrip=2)' " + prefix))
}
