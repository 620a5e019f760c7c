//go:build tools

package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"temper/internal/poll"
	"temper/test/rig"
)

// image is the one that the tests import. There may be no registry to pull one from.
const image = "temper-test:latest"

// engineVariable tells the tests the folder of their own Docker engine.
const engineVariable = "TEMPER_TEST_ENGINE"

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "temper-docker-")
	if err == nil {
		err = os.Setenv(engineVariable, dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	// It has no bridge, and leaves the machine's network alone.
	engine := exec.Command("/bin/sh", "-c",
		`echo '{}' >daemon.json; `+
			`PATH=/usr/sbin:/usr/bin:/sbin:/bin exec dockerd --config-file daemon.json -H "unix://$PWD/socket" \
		--data-root "$PWD/data" --exec-root "$PWD/run" --pidfile "$PWD/pid" --bridge none --iptables=false `+
			`--ip-forward=false >log 2>&1`)
	engine.Dir, engine.Env = dir, []string{}
	if err := engine.Start(); err != nil {
		panic(err)
	}
	defer engine.Wait()
	defer engine.Process.Signal(syscall.SIGTERM)
	rig.Main(m)
}

func engineSocket() string { return filepath.Join(os.Getenv(engineVariable), "socket") }

// docker runs a script in which the docker program talks to the tests' engine.
func docker(script string) (string, error) {
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = os.Getenv(engineVariable)
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + cmd.Dir, "DOCKER_HOST=unix://" + engineSocket(),
		"TOOLS=" + filepath.Join(rig.Source(), ".tools"),
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// importImage makes a root file system of the machine's own programs and Claude Code.
const importImage = `
mkdir -p root/usr/bin root/usr/lib root/usr/lib64 root/usr/local/bin root/etc root/tmp root/var/tmp
chmod 1777 root/tmp root/var/tmp
for dir in bin lib lib64; do ln -s usr/$dir root/$dir; done
programs=$(for name in sh bash cat cp curl cut env git grep head id ln ls mkdir mkfifo mv python3 rm sed sleep touch ` +
	`tr uname; do echo /usr/bin/$name; done)
cp -L $programs root/usr/bin
claude=$(ls "$TOOLS"/node/node_modules/@anthropic-ai/claude-code-linux-*/claude | grep -v musl)
cp "$claude" root/usr/local/bin
python=$(python3 -c 'import os; print(os.path.dirname(os.__file__))')
cp -a "$python" root/usr/lib
for library in $(ldd $programs "$claude" "$python"/lib-dynload/*.so | grep -v ':$' | grep -o '/[^ ]*' | sort -u); do
	mkdir -p "root${library%/*}"; cp -L "$library" "root$library"
done
tar -C root -c . | docker import --change 'ENV PATH=/usr/local/bin:/usr/bin' - ` + image + `
rm -r root`

var imported = sync.OnceValues(func() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var err error
	started := func() (bool, error) {
		_, err = docker("docker version")
		return err == nil, nil
	}
	if poll.Until(ctx, poll.Usual, started) != nil {
		log, _ := docker("cat log")
		return "", fmt.Errorf("dockerd, which needs root and Debian's docker.io, did not start: %w\n%s", err, log)
	}
	return docker(importImage)
})
