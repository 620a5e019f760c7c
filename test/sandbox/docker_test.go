//go:build tools

package sandbox

import (
	"fmt"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
)

// The base's package managers are stand-ins, as there may be no network, and so is its sign-in.
const base = `FROM ` + image + `
COPY stand-in /usr/local/sbin/apt-get
COPY stand-in /usr/local/sbin/npm
COPY claude /usr/local/sbin/claude
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/bin
`

func TestBuildLoginStatusAndCleanup(t *testing.T) {
	u := newUser(t, task.SandboxDocker, nil)
	model := u.claude(bash(findKey+fix), done())
	delete(u.Env, "ANTHROPIC_API_KEY")
	u.Write(rig.Files{
		u.InHome("base", "Dockerfile"): base, u.InHome("base", "stand-in"): "#!/bin/sh\n",
		u.InHome("base",
			"claude"): "#!/bin/sh\n[ \"$*\" = 'auth login' ] || exec /usr/local/bin/claude \"$@\"\n" +
			"mkdir -p ~/.claude; cat >~/.claude/.credentials.json\n",
		u.InHome("temper", "config.toml"): "sandbox.volume = 'own-login'",
	})
	u.Sh("docker build -q -t theirs ~/base; docker volume create theirs; docker create --name theirs theirs sh")
	defer u.Sh("docker rm theirs")
	u.Holds(u.Temper("run", "x").String(), "exit 1", "there is no image temper/sandbox:latest", "temper sandbox build")

	u.Holds(u.Sh("temper sandbox build --base theirs"), "temper/sandbox:latest is built")
	u.Sh(fmt.Sprintf("echo '"+login+"' | temper sandbox login", key, int64(1)<<50))
	u.subscribes(model)
	u.Sh("docker run --network none --name left-over --entrypoint sh temper/sandbox:latest -c true")
	u.Holds(u.Sh("temper sandbox status"), "ready: temper/sandbox:latest", "ready: the volume own-login", "left-over")

	u.Holds(u.Sh("temper sandbox cleanup --volumes"), "own-login")
	u.Holds(u.Sh("temper sandbox cleanup --all"), "left-over", "temper/sandbox:latest")
	rest := u.Sh(
		"docker ps -a --format 'container {{.Names}}'; docker volume ls --format 'volume {{.Name}}'; " +
			"docker images --format 'image {{.Repository}}'")
	u.Holds(rest, "container theirs", "volume theirs", "image theirs")
	u.hides(rest, "left-over", "own-login", "temper/sandbox")
}

func TestAContainerHasLimits(t *testing.T) {
	u := newUser(t, task.SandboxDocker, nil)
	u.configure("memory = '256m'\nprocesses = 77")
	r := u.ends(task.Completed,
		u.agent(
			"cd /sys/fs/cgroup; limits=$(cat memory.max pids.max */memory.limit_in_bytes */pids.max); cd -; "+
				"echo $limits >limits\n"+fix, "--check", check)...)
	if got := u.left(r, "limits"); got != "268435456 77" {
		t.Errorf("the limits are %s", got)
	}
}
