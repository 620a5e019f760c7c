package services

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"temper/internal/lazy"
	"temper/internal/proc"
)

var (
	// plainCompose matches a command that leaves it to Compose to find its file.
	plainCompose = lazy.Regexp(`\bdocker[ -]compose\s+(?:--profile[ =]\S+\s+)*[a-z]`)
	portDefault  = lazy.Regexp(`\$\{(\w+):?-(\d+)\}`)
)

// movePorts gives each port that the project's Compose file publishes a free one on loopback, as
// several sets run at once.
// It returns the variables that have Compose use those.
// What it cannot read, it leaves for the start commands to fail on.
func (s *Set) movePorts(ctx context.Context, start []string, dir string, env proc.Env) (proc.Env, error) {
	program := strings.Fields(plainCompose().FindString(strings.Join(start, "\n")))
	files := composeFiles(dir)
	if len(program) == 0 || len(files) == 0 {
		return nil, nil
	}
	var out strings.Builder
	compose := "docker-compose"
	if program[0] == "docker" {
		compose = "docker compose"
	}
	argv := proc.Script(compose + " --profile '*' config --format json")
	exit, err := s.shell.Exec(ctx, proc.Command{
		Argv: argv, Dir: dir, Env: env.List(), Stdout: &out, Stderr: io.Discard,
	})
	if err != nil || exit != 0 {
		return nil, err
	}
	override := []byte("services:\n")
	for name, service := range gjson.Get(out.String(), "services").Map() {
		var ports []string
		for _, port := range service.Get("ports").Array() {
			moved, err := s.move(port)
			if err != nil {
				return nil, err
			}
			ports = append(ports, moved)
		}
		if quoted, _ := json.Marshal(name); ports != nil {
			override = fmt.Appendf(override, "  %s:\n    ports: !override [%s]\n", quoted, strings.Join(ports, ", "))
		}
	}
	if len(s.Moved) == 0 {
		return nil, nil
	}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for _, variable := range portDefault().FindAllStringSubmatch(string(text), -1) {
			usual, _ := strconv.ParseUint(variable[2], 10, 16)
			if s.Moved[uint16(usual)] != 0 && s.Ports[variable[1]] == 0 {
				s.Ports[variable[1]] = s.Moved[uint16(usual)]
			}
		}
	}
	own := s.log + ".compose.yaml"
	if err := os.WriteFile(own, override, 0o600); err != nil {
		return nil, fmt.Errorf("write the services' ports for Compose: %w", err)
	}
	return proc.Env{"COMPOSE_FILE": strings.Join(append(files, own), string(os.PathListSeparator))}, nil
}

// move returns one of a service's ports as it is to be published. One that has a declared variable is free already.
func (s *Set) move(port gjson.Result) (_ string, err error) {
	usual := uint16(port.Get("published").Uint())
	if usual == 0 || slices.Contains(slices.Collect(maps.Values(s.Ports)), usual) {
		return strings.Join(strings.Fields(port.Raw), " "), nil
	}
	if s.Moved[usual] == 0 {
		s.Moved[usual], err = s.freePort()
		if err != nil {
			return "", err
		}
	}
	moved, _ := sjson.Set(port.Raw, "published", strconv.Itoa(int(s.Moved[usual])))
	moved, err = sjson.Set(moved, "host_ip", "127.0.0.1")
	return strings.Join(strings.Fields(moved), " "), err
}

// composeFiles returns the file that Compose would read in a folder, and its override file if there is one.
func composeFiles(dir string) (files []string) {
	for _, infix := range []string{"", ".override"} {
		for _, name := range []string{
			"compose%s.yaml", "compose%s.yml", "docker-compose%s.yml", "docker-compose%s.yaml",
		} {
			file := filepath.Join(dir, fmt.Sprintf(name, infix))
			if _, err := os.Stat(file); err == nil {
				files = append(files, file)
				break
			}
		}
	}
	return files
}
