package admin

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/agent/claude"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/host"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Hosting names a host, and after an install what is left to do there.
type Hosting struct {
	Host  string   `json:"host"`
	Steps []string `json:"steps,omitempty"`
}

// hostFile is the user's alone: no project may say where keys are sent.
func hostFile(c scope.Caller) (string, error) {
	paths, err := config.UserPaths(c.Env)
	return filepath.Join(paths.Config, "host"), err
}

// SetHost remembers where the server is.
func SetHost(c scope.Caller, destination string) (Hosting, error) {
	if err := host.CheckDestination(destination); err != nil {
		return Hosting{}, err
	}
	file, err := hostFile(c)
	if err != nil {
		return Hosting{}, err
	}
	return Hosting{Host: destination}, config.WritePrivate(file, []byte(destination+"\n"))
}

// StoredHost returns the machine at a destination, or else the one that is remembered.
func StoredHost(c scope.Caller, destination string) (host.Host, error) {
	doing := func(text string) { c.Event(task.Event{Kind: task.EventNotice, Text: scope.NewMasker(c).Mask(text)}) }
	h := host.Host{Destination: destination, Env: c.Env, Unattended: c.Ask == nil, Doing: doing}
	if destination != "" {
		return h, nil
	}
	file, err := hostFile(c)
	if err != nil {
		return h, err
	}
	text, err := textfile.ReadFS(os.DirFS(filepath.Dir(file)), filepath.Base(file))
	h.Destination = strings.TrimSpace(text)
	if errors.Is(err, fs.ErrNotExist) {
		err = task.Invalid("no host has been named", "temper host config root@HOST")
	}
	return h, err
}

// InstallOn readies a host. The variables of envFile, if one is named, go there with the key that they name.
func InstallOn(ctx context.Context, h host.Host, envFile string) (_ Hosting, err error) {
	agent := claude.Product()
	setup := host.Setup{Agent: agent.Package + "@" + agent.Version}
	if envFile != "" {
		setup.Variables, err = scope.ReadVariables(envFile)
		if err != nil {
			return Hosting{}, err
		}
	}
	if path := setup.Variables["PRIVATE_KEY_PATH"]; path != "" {
		key, err := textfile.Read(path, 1)
		if err != nil {
			return Hosting{}, err
		}
		setup.Key = []byte(key)
	}
	steps, err := h.Install(ctx, setup)
	return Hosting{Host: h.Destination, Steps: steps}, err
}

// DeployTo puts a binary into service on a host, or else this one.
func DeployTo(ctx context.Context, h host.Host, binary string, patience time.Duration) (_ host.Status, err error) {
	if binary == "" {
		binary, err = os.Executable()
		if err != nil {
			return host.Status{}, err
		}
	}
	return h.Deploy(ctx, binary, patience)
}
