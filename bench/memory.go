package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// peakMemory returns what measures the most that a tool's processes held at once during a job, in MB,
// by one line of smaps_rollup.
func peakMemory(line string) func(context.Context, *subject) (float64, error) {
	return func(ctx context.Context, d *subject) (float64, error) {
		var held peak
		// A turn that lasts ensures a sample while each tool has all its processes up.
		_, err := d.work(ctx, script{Turns: 1, Linger: 200 * time.Millisecond}, func(pid int) {
			held.sampleOf(line, pid)
		})
		if err == nil && held == 0 {
			err = errors.New("/proc does not report the memory of processes")
		}
		return held.megabytes(), err
	}
}

// A peak is the most that a process and its descendants were seen to hold, in KiB.
type peak int

func (p *peak) sample(pid int) { p.sampleOf("Pss", pid) }

func (p *peak) sampleOf(line string, pid int) {
	*p = max(*p, peak(heldKiB(line, fmt.Sprint("/proc/", pid), "")))
}

func (p *peak) megabytes() float64 { return float64(*p) * 1024 / 1e6 }

// heldKiB adds up the proportional set sizes of a process and its descendants, so that a page
// which they share counts once. The agent is left out.
func heldKiB(line, process, parentsCommand string) int {
	// A process that has just ended reads as empty.
	read := func(file string) string {
		text, _ := os.ReadFile(file)
		return string(text)
	}
	command := read(process + "/cmdline")
	// Between vfork and exec, a child reports its parent's memory as its own.
	if program, _, _ := strings.Cut(command, "\x00"); filepath.Base(program) == agentName || command == parentsCommand {
		return 0
	}
	held := 0
	_, pss, _ := strings.Cut(read(process+"/smaps_rollup"), "\n"+line+":")
	_, _ = fmt.Sscan(pss, &held)
	lists, _ := filepath.Glob(process + "/task/*/children")
	for _, list := range lists {
		for child := range strings.FieldsSeq(read(list)) {
			held += heldKiB(line, "/proc/"+child, command)
		}
	}
	return held
}
