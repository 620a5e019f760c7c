package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"temper/internal/task"
)

// A Release is one of Temper itself: a folder on a web server, with checksums.txt and the archives that it lists.
type Release struct {
	Version string
	folder  string
}

const releaseSums = "checksums.txt"

func archiveEnd(system string) string { return "_" + system + "_" + runtime.GOARCH + ".tar.gz" }

// FindRelease returns the newest that a source has for this machine.
func FindRelease(ctx context.Context, source string) (Release, error) {
	r := Release{folder: strings.TrimSuffix(source, "/") + "/"}
	// The checksums come from the same place as the archive, so only the connection vouches for them.
	if address, err := url.Parse(source); err != nil || address.User != nil || address.Scheme != "https" &&
		(address.Scheme != "http" ||
			address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback()) {
		return r, task.Invalid("the address of the releases must start with https://, and have no password in it", "")
	}
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	var sums strings.Builder
	if err := (Dir{}).fetch(ctx, r.folder+releaseSums, &sums, 4<<20); err != nil {
		return r, &task.Problem{
			Cause: err.Error(), Try: "see that the address is a folder with " + releaseSums + " in it",
		}
	}
	for word := range strings.FieldsSeq(sums.String()) {
		rest, ours := strings.CutPrefix(strings.TrimPrefix(word, "*"), "temper_")
		if version, fits := strings.CutSuffix(rest, archiveEnd(runtime.GOOS)); ours &&
			fits && semver.Compare("v"+version, r.Version) > 0 {
			r.Version = "v" + version
		}
	}
	if r.Version == "" {
		return r, fmt.Errorf("%s lists no release for %s on %s", r.folder+releaseSums, runtime.GOOS, runtime.GOARCH)
	}
	return r, nil
}

// NewerThan reports whether the release comes after a version. It does after a build that has none.
func (r Release) NewerThan(version string) bool { return semver.Compare(r.Version, version) > 0 }

// Replace puts the release in the place of a program, in one step, once it has matched its checksum
// and has been seen to run.
// The Linux build that a Mac keeps beside it for containers is replaced too.
func (r Release) Replace(ctx context.Context, program string) error {
	draft, err := os.MkdirTemp(filepath.Dir(program), ".temper-upgrade-")
	if errors.Is(err, fs.ErrPermission) {
		return &task.Problem{Cause: "you may not change " + program, Try: "run this as the user who installed it"}
	} else if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	fetch := func(system string) (string, error) {
		tool := Tool{
			Name: "temper", address: r.folder + "temper_" + r.Version[1:] + archiveEnd(system), sums: releaseSums,
		}
		return filepath.Join(draft, system, tool.Name), Dir{}.download(ctx, tool, filepath.Join(draft, system))
	}
	fresh, err := fetch(runtime.GOOS)
	if err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, fresh, "--version").Output(); err != nil ||
		!slices.Contains(strings.Fields(string(out)), r.Version) {
		return fmt.Errorf("the program in the release does not run here as %s, so it was not installed", r.Version)
	}
	if _, missing := os.Stat(program + "-linux"); missing == nil && runtime.GOOS != "linux" {
		guest, err := fetch("linux")
		if err == nil {
			err = replaceProgram(guest, program+"-linux")
		}
		if err != nil {
			return err
		}
	}
	return replaceProgram(fresh, program)
}

func replaceProgram(fresh, old string) error {
	info, err := os.Stat(old)
	if err == nil {
		err = os.Chmod(fresh, info.Mode().Perm())
	}
	if err != nil {
		return err
	}
	return os.Rename(fresh, old)
}

// ManagerOf names the package manager that a program's place shows it to belong to, or is "".
func ManagerOf(program string) string {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(program, "..", "..", name))
		return err == nil
	}
	switch dir := filepath.Dir(program); {
	case has("../var/lib/dpkg/info/temper.list") && strings.HasSuffix(dir, "/usr/bin"):
		return "apt"
	case dir == "/usr/bin" || dir == "/bin":
		return "your system's package manager"
	case strings.Contains(dir, "/Cellar/"):
		return "Homebrew"
	case strings.HasPrefix(dir, "/nix/store/"):
		return "Nix"
	case has("conda-meta"):
		return "conda"
	}
	return ""
}
