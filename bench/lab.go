package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The sizes of repository, in files.
const (
	smallRepo = 100
	largeRepo = 50_000
)

// A lab is a scratch folder, with the fake agent and git on its PATH.
type lab struct {
	// source is the top of Temper's source tree.
	source, scratch string
	rounds          int
}

func newLab(scratch string, rounds int) (*lab, error) {
	source, sourceErr := os.Getwd()
	self, selfErr := os.Executable()
	git, gitErr := exec.LookPath("git")
	if err := errors.Join(sourceErr, selfErr, gitErr); err != nil {
		return nil, err
	}
	bin := filepath.Join(scratch, "bin")
	return &lab{source, scratch, rounds},
		errors.Join(os.Mkdir(bin, 0o755), os.Symlink(self, filepath.Join(bin, agentName)),
			os.Symlink(git, filepath.Join(bin, "git")))
}

// A tool is a program to measure.
type tool struct {
	name    string
	program []string
	// job is the arguments that have the agent do one job.
	job []string
}

func (l *lab) temper() tool {
	return tool{
		"Temper", []string{filepath.Join(l.source, "bin", "temper")}, []string{"run", "Do the job", "--check", check},
	}
}

// A subject is one tool with a home folder and a repository of its own.
type subject struct {
	tool
	lab        *lab
	home, repo string
}

func (l *lab) newSubject(ctx context.Context, t tool, files int) (*subject, error) {
	home, err := os.MkdirTemp(l.scratch, "home-")
	if err != nil {
		return nil, err
	}
	d := &subject{tool: t, lab: l, home: home}
	return d, d.newRepo(ctx, files)
}

// newRepo moves to a new repository with so many files, 100 to a folder, and ralph-tui's list of jobs.
func (d *subject) newRepo(ctx context.Context, files int) (err error) {
	d.repo, err = os.MkdirTemp(d.lab.scratch, "repo-")
	if err != nil {
		return err
	}
	var commit bytes.Buffer
	add := func(name, text string) { fmt.Fprintf(&commit, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text) }
	commit.WriteString("commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n")
	add("prd.json", `{"name":"Bench","userStories":[{"id":"1","title":"Do the job","priority":1,"passes":false}]}`)
	for i := range files - 1 {
		add(fmt.Sprintf("src/%d/%d/%d.txt", i/2500, i/100%25, i),
			strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 20))
	}
	cmd := d.command(ctx, "sh", "-ec", "git init -q -b main; git fast-import --quiet; git reset -q --hard")
	cmd.Stdin = &commit
	return finish(cmd, nil)
}

// command returns a program that inherits nothing from the caller's environment.
func (d *subject) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = d.repo, time.Second
	cmd.Env = []string{
		"HOME=" + d.home, "PATH=" + filepath.Join(d.lab.scratch, "bin") + ":/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1",
		"TEMPER_SANDBOX=off", // The peers have none. What it adds has a section of its own.
		"DO_NOT_TRACK=1",     // Turns off the crash reports of Bun, which both peers run on.
	}
	return cmd
}

// finish runs a command that must succeed. watch, if set, is called again and again until it has ended.
func finish(cmd *exec.Cmd, watch func(pid int)) error {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for watch != nil && len(ended) == 0 {
		watch(cmd.Process.Pid)
		time.Sleep(time.Millisecond)
	}
	if err := <-ended; err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output.Bytes())
	}
	return nil
}

// A trial is one run of a tool.
type trial struct {
	start time.Time
	calls []call
}

// work has the tool do its job on a clean checkout. It fails unless the agent was called as the script says.
func (d *subject) work(ctx context.Context, s script, watch func(pid int)) (trial, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	// The peers work in the checkout itself.
	if err := finish(d.command(ctx, "sh", "-ec", "git checkout -q .; git clean -qfdx"), nil); err != nil {
		return trial{}, err
	}
	if err := s.write(d.home); err != nil {
		return trial{}, err
	}
	cmd, start := d.command(ctx, slices.Concat(d.program, d.job)...), time.Now()
	if err := finish(cmd, watch); err != nil {
		return trial{}, err
	}
	s, err := readScript(d.home)
	if err == nil && len(s.Calls) != s.Turns {
		err = fmt.Errorf("%s called the agent %d times, not %d", d.name, len(s.Calls), s.Turns)
	}
	return trial{start, s.Calls}, err
}
