package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// streams are the pipes between Temper and one command.
type streams struct {
	// theirs are the command's stdin, stdout and stderr.
	theirs  []*os.File
	input   *os.File
	outputs []*os.File
	copying sync.WaitGroup
}

func connect(cmd Command) (*streams, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if cmd.Input != nil {
		_ = stdin.Close()
		stdin = cmd.Input
	}
	s := &streams{theirs: []*os.File{stdin}, input: input}
	s.copying.Go(func() {
		// A command is free to leave its input unread.
		_, _ = io.WriteString(input, cmd.Stdin)
		_ = input.Close()
	})
	for _, sink := range []io.Writer{cmd.Stdout, cmd.Stderr} {
		if sink == nil {
			s.theirs = append(s.theirs, s.theirs[1])
			break
		}
		output, theirs, err := os.Pipe()
		if err != nil {
			s.handedOver()
			s.drain(0)
			return nil, err
		}
		s.theirs, s.outputs = append(s.theirs, theirs), append(s.outputs, output)
		s.copying.Go(func() { deliver(sink, output) })
	}
	return s, nil
}

// deliver copies a pipe until it ends, or its deadline passes.
func deliver(sink io.Writer, output *os.File) {
	defer output.Close()
	if _, err := io.Copy(sink, output); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	// A slow sink may have used the time up, with the command's last output still in the pipe.
	const largestPipe = 1 << 20
	rest := make([]byte, largestPipe)
	_ = output.SetReadDeadline(time.Now().Add(drainTime / 10))
	if n, _ := output.Read(rest); n > 0 {
		_, _ = sink.Write(rest[:n])
	}
}

// handedOver closes Temper's copies of the command's ends, so that the pipes end with the command.
func (s *streams) handedOver() {
	for _, file := range s.theirs {
		_ = file.Close()
	}
}

// drain returns once all output has been delivered, or the timeout has passed.
func (s *streams) drain(timeout time.Duration) {
	_ = s.input.SetWriteDeadline(time.Now())
	for _, output := range s.outputs {
		_ = output.SetReadDeadline(time.Now().Add(timeout))
	}
	s.copying.Wait()
}
