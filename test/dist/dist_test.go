//go:build dist

// Package dist installs what `make dist` has built, in each way that the docs give, and has it do the
// main job outside the checkout.
package dist

import (
	"debug/elf"
	"debug/macho"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"temper/test/rig"
)

func dist() string { return filepath.Join(rig.Source(), "dist") }

// newUser returns one who has no Temper, but will find one in ~/.local/bin.
func newUser(t *testing.T) *rig.Repo {
	t.Helper()
	r := rig.NewRepo(t, rig.Files{"answer": "41\n", "test.sh": "grep -x 42 answer\n"})
	r.Env["PATH"] = r.Home + "/.local/bin:/usr/bin:/bin"
	r.Sh("! command -v temper")
	return r
}

// mainJob is a script that succeeds only if a task is verified and merged.
const mainJob = `
	temper run "correct the answer" --check "sh test.sh" --agent-command "echo 42 >answer; ` +
	`echo '<promise>COMPLETE</promise>'" --format json | grep '"verified":true'
	temper merge last; sh test.sh; temper demo`

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func version(r *rig.Repo) string {
	return "v" + r.Sh("cd "+dist()+"; ls temper_*_linux_amd64.tar.gz | cut -d_ -f2")
}

func TestEachTargetIsThere(t *testing.T) {
	r := newUser(t)
	holds(t, r.Sh("cd "+dist()+"; sha256sum --check checksums.txt"), "amd64.deb: OK", "arm64.deb: OK", "install.sh: OK")
	for target, want := range map[string]string{
		"linux_amd64": "EM_X86_64", "linux_arm64": "EM_AARCH64", "darwin_amd64": "CpuAmd64", "darwin_arm64": "CpuArm64",
	} {
		r.Sh("tar -xzf " + dist() + "/temper_*_" + target + ".tar.gz temper LICENSE share/man/man1/temper.1")
		if file, err := elf.Open(r.Dir + "/temper"); err == nil {
			holds(t, file.Machine.String(), want)
		} else if file, err := macho.Open(r.Dir + "/temper"); err == nil {
			holds(t, file.Cpu.String(), want)
		} else {
			t.Error(target, err)
		}
	}
}

func TestAnArchive(t *testing.T) {
	r := newUser(t)
	holds(t,
		r.Sh("sh "+dist()+
			"/install.sh "+dist()+"; cd ~/.local/share; ls man/man1 bash-completion/completions zsh/* fish/*"),
		version(r), "temper-run.1", "_temper", "temper.fish")
	r.Sh(mainJob)
	server := httptest.NewServer(http.FileServer(http.Dir(dist())))
	defer server.Close()
	holds(t, r.Sh("TEMPER_RELEASES="+server.URL+" temper upgrade"), "is up to date")
}

// The package is installed in a mount namespace, over throwaway layers. That needs root.
func TestTheDeb(t *testing.T) {
	r := newUser(t)
	r.Within = []string{"unshare", "--mount"}
	holds(t, r.Sh(`mkdir ~/layers; mount -t tmpfs tmpfs ~/layers
		for top in usr var etc; do
			mkdir ~/layers/$top ~/layers/$top.work
			mount -t overlay overlay -o lowerdir=/$top,upperdir=$HOME/layers/$top,workdir=$HOME/layers/$top.work /$top
		done
		PATH=$PATH:/usr/sbin:/sbin dpkg --no-triggers --install `+dist()+`/temper_*_`+runtime.GOARCH+`.deb
		dpkg --listfiles temper; temper --version; ! temper upgrade`+mainJob),
		version(r), "/usr/share/man/man1/temper-run.1", "/usr/share/bash-completion/completions/temper",
		"upgrade it with apt")
	r.Sh("! command -v temper")
}

func TestGoInstallInAClone(t *testing.T) {
	r := newUser(t)
	// Go keeps its own settings and caches, and Temper gets none of them.
	build := r.Program("sh", "-ec",
		"git clone -q file://"+rig.Source()+" ../clone; cd ../clone; go install ./cmd/temper")
	build.Env = append(os.Environ(), "GOBIN="+r.Home+"/.local/bin")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r.Sh("rm -rf ../clone" + mainJob)
}
