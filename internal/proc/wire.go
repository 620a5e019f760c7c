package proc

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// A message on the supervisor's socket is a 4-byte length, which carries any files, and then a gob.
// Unlike JSON, that leaves paths and variables that are not UTF-8 as they are.
type message interface{ request | result }

// A request comes with the command's stdin, stdout and stderr.
type request struct {
	Argv, Env, Cleanup []string
	Dir                string
}

type result struct {
	Exit  int
	Error string
}

func send[M message](conn *net.UnixConn, m M, files []*os.File) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(m); err != nil {
		return err
	}
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	if _, _, err := conn.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), rights, nil); err != nil {
		return err
	}
	_, err := body.WriteTo(conn)
	return err
}

func receive[M message](conn *net.UnixConn, m *M) ([]int, error) {
	header, rights := make([]byte, 4), make([]byte, syscall.CmsgSpace(3*4))
	n, rightsLen, _, _, err := conn.ReadMsgUnix(header, rights)
	if err != nil {
		return nil, err
	}
	if n < len(header) {
		return nil, io.ErrUnexpectedEOF
	}
	body := make([]byte, binary.BigEndian.Uint32(header))
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(bytes.NewReader(body)).Decode(m); err != nil || rightsLen == 0 {
		return nil, err
	}
	control, err := syscall.ParseSocketControlMessage(rights[:rightsLen])
	if err != nil {
		return nil, err
	}
	return syscall.ParseUnixRights(&control[0])
}

func socketPair() (*net.UnixConn, *os.File, error) {
	// macOS cannot make the pair close-on-exec in one step, so keep forks out until it is.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(fds[1]), "supervisor")
	ours, err := adopt(fds[0])
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// adopt takes over a socket's descriptor.
func adopt(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
