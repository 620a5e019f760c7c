package host

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/task"
)

// keyPath is where install.sh puts the App's key.
const keyPath = "/var/lib/temper/app.pem"

// Status is how the service stands.
type Status struct {
	Host string `json:"host"`
	// State is systemd's word, such as running or dead.
	State   string `json:"state"`
	Since   string `json:"since,omitempty"`
	Healthy bool   `json:"healthy"`
	Version string `json:"version,omitempty"`
	Active  int    `json:"active"`
	Pending int    `json:"pending"`
}

// A Setup is what Install puts on the host.
type Setup struct {
	// Agent is the npm package that brings Claude Code, where the host has none.
	Agent string
	// Variables take the place of those of the same names. Empty ones are left out.
	Variables proc.Env
	// Key, if set, is the App's.
	Key []byte
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

// Install readies the host, starts nothing, and returns the steps that remain.
func (h Host) Install(ctx context.Context, s Setup) (steps []string, _ error) {
	with := files{"temper.service": embedded("temper.service"), "temper.env": embedded("temper.env"), "variables": nil}
	if s.Key != nil {
		with["app.pem"], s.Variables = s.Key, s.Variables.With(proc.Env{"PRIVATE_KEY_PATH": keyPath})
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if value := s.Variables[name]; !variableName().MatchString(name) || strings.ContainsAny(value, "\r\n\x00") {
			return nil, task.Invalid(fmt.Sprintf("the variable %q cannot be given to a service", name),
				"a name of letters, digits and _, and a value of one line")
		} else if value != "" {
			with["variables"] = fmt.Appendf(with["variables"], "%s=\"%s\"\n", name, escape.Replace(value))
		}
	}
	told, err := h.run(ctx, script("install.sh", s.Agent), with, nil)
	return told["step"], err
}

// Deploy puts a binary into service.
// If it is not healthy within the time given, the earlier one comes back, and that is an error.
func (h Host) Deploy(ctx context.Context, binary string, patience time.Duration) (Status, error) {
	built, err := platformOf(binary)
	if err != nil {
		return Status{}, err
	}
	told, err := h.run(ctx, script("platform.sh"), nil, nil)
	if err != nil {
		return Status{}, err
	}
	if arch := told.get("arch"); built != "linux/"+arch {
		return Status{}, task.Invalid(fmt.Sprintf("%s is built for %s, and %s is linux/%s", binary, built,
			h.Destination, arch),
			"GOOS=linux GOARCH="+
				arch+" CGO_ENABLED=0 go build -o temper-linux ./cmd/temper, and then --binary temper-linux")
	}
	contents, err := os.ReadFile(binary)
	if err != nil {
		return Status{}, err
	}
	h.Doing("sending " + binary)
	return h.status(h.run(ctx, script("deploy.sh", fmt.Sprintf("%.0f", math.Ceil(patience.Seconds()))),
		files{"temper": contents}, nil))
}

func platformOf(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", task.Invalid(fmt.Sprintf("%s is not a build of Temper: %v", binary, err), "")
	}
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	return built["GOOS"] + "/" + built["GOARCH"], nil
}

// Status asks systemd and the server.
func (h Host) Status(ctx context.Context) (Status, error) {
	return h.status(h.run(ctx, script("status.sh"), nil, nil))
}

func (h Host) status(told facts, err error) (Status, error) {
	var health struct {
		Status, Version string
		Active, Pending int
	}
	_ = json.Unmarshal([]byte(told.get("health")), &health) // No answer is no health.
	state := told.get("state")
	return Status{
		Host: h.Destination, State: state, Since: told.get("since"),
		Healthy: state == "running" && health.Status == "ok",
		Version: health.Version, Active: health.Active, Pending: health.Pending,
	}, err
}

// Logs passes on the journal's last lines, and with follow all that come until ctx ends.
func (h Host) Logs(ctx context.Context, last int, follow bool, each func(line string)) error {
	args := []string{"--lines", strconv.Itoa(last)}
	if follow {
		args = append(args, "--follow")
	}
	if _, err := h.run(ctx, script("logs.sh", args...), nil, each); ctx.Err() == nil {
		return err
	}
	return nil
}
