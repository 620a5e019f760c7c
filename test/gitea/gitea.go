// Package gitea starts a real Gitea of its own for a test. It runs as an ordinary user, is reached only on loopback,
// and calls no other host.
package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"temper/internal/poll"
)

// Password is that of every account, and Admin the account that may do all.
const (
	Password = "dummy-password"
	Admin    = "root"
)

// nobody is the user and the group that Gitea runs as where the tests run as root.
const nobody = 65534

const settings = `APP_NAME = Gitea
WORK_PATH = %[1]s
[server]
PROTOCOL = http+unix
HTTP_ADDR = %[1]s/socket
ROOT_URL = %[2]s/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[api]
MAX_RESPONSE_ITEMS = 5
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

// A Server is one Gitea. Its lists have short pages.
type Server struct {
	URL string

	dir     string
	front   *httptest.Server
	running *exec.Cmd
	// tokens has one for each login, as checking a password is slow.
	tokens sync.Map
}

// Start starts the program at a path.
func Start(program string) (*Server, error) {
	dir, err := os.MkdirTemp("", "temper-gitea-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir}
	// A socket needs no free port to be found first.
	s.front = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "gitea" },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "socket"))
		}},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	s.URL = s.front.URL
	if err := s.start(program); err != nil {
		err = fmt.Errorf("start Gitea: %w\n%s", err, s.Log())
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(program string) error {
	// Its user may not be able to reach the checkout.
	binary, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "output"))
	if err != nil {
		return err
	}
	defer log.Close()
	config := filepath.Join(s.dir, "app.ini")
	// A process that forks while the copy is open would keep it from being run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(s.dir, "gitea"), binary, 0o755)
	syscall.ForkLock.RUnlock()
	err = errors.Join(err, os.WriteFile(config, fmt.Appendf(nil, settings, s.dir, s.URL), 0o600))
	if err == nil && os.Getuid() == 0 {
		err = errors.Join(os.Chown(s.dir, nobody, nobody), os.Chown(config, nobody, nobody))
	}
	if err != nil {
		return err
	}
	web := s.command(log, "web")
	if err := web.Start(); err != nil {
		return err
	}
	s.running = web
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	defer stop()
	err = poll.Until(ctx, 100*time.Millisecond, func() (bool, error) {
		return s.Call("", "GET", "/version", nil, nil) == nil, nil
	})
	if err != nil {
		return err
	}
	err = s.command(log, "admin", "user", "create", "--admin", "--username", Admin, "--password", Password,
		"--email", Admin+"@example.com", "--must-change-password=false").Run()
	if err == nil {
		_, err = s.addToken(Admin, "all")
	}
	return err
}

func (s *Server) command(log io.Writer, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.dir, "gitea"), append(args, "--config", filepath.Join(s.dir, "app.ini"))...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "USER=gitea", "GITEA_WORK_DIR=" + s.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Log returns all that Gitea has printed.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "output"))
	return string(text)
}

// Close ends the server with its children, and removes its files.
func (s *Server) Close() {
	if s.running != nil {
		_ = syscall.Kill(-s.running.Process.Pid, syscall.SIGKILL)
		_ = s.running.Wait()
	}
	s.front.Close()
	_ = os.RemoveAll(s.dir)
}

// Fields are those of a request's JSON.
type Fields map[string]any

// AddUser makes an account, and returns a token of it with the scopes.
func (s *Server) AddUser(login string, scopes ...string) (string, error) {
	err := s.Call(Admin, "POST", "/admin/users", Fields{
		"username": login, "email": login + "@example.com", "password": Password, "must_change_password": false,
	}, nil)
	if err != nil {
		return "", err
	}
	return s.addToken(login, scopes...)
}

func (s *Server) addToken(login string, scopes ...string) (string, error) {
	var token struct{ SHA1 string }
	err := s.Call(login, "POST", "/users/"+login+"/tokens", Fields{"name": "test", "scopes": scopes}, &token)
	s.tokens.Store(login, token.SHA1)
	return token.SHA1, err
}

// Call sends a request to the API in someone's name, and reads the answer into a value unless that is nil.
func (s *Server) Call(login, method, path string, fields Fields, into any) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return s.Send(login, method, path, "application/json", body, into)
}

// Send is Call for any kind of body.
func (s *Server) Send(login, method, path, kind string, body []byte, into any) error {
	request, err := http.NewRequest(method, s.URL+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", kind)
	if token, has := s.tokens.Load(login); has {
		request.Header.Set("Authorization", fmt.Sprint("token ", token))
	} else if login != "" {
		request.SetBasicAuth(login, Password)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	case err != nil || into == nil:
		return err
	}
	return json.Unmarshal(answer, into)
}
