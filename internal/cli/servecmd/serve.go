// Package servecmd has the commands through which others give Temper work: the server, workers, MCP and GitHub.
package servecmd

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/session"
	"temper/internal/config"
	"temper/internal/server"
	"temper/internal/server/access"
	"temper/internal/task"
)

// defaultPort is the one that DojOps uses.
const defaultPort = "3000"

// serveFlags is what the flags of serve say.
type serveFlags struct {
	workerFlags
	host, port, certificate, key string
	open                         bool
	perMinute                    int
}

// Serve returns the command temper serve.
func Serve(con *console.Console, sess *session.Session) *cobra.Command {
	s := serveFlags{perMinute: 60}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web dashboard and the REST API, and the GitHub App if one is set up",
		Long: `Serve the web dashboard and the REST API, and the GitHub App if one is set up.

It listens on 127.0.0.1:3000 and needs a key, which the first start makes. The flags for the agent,
its limits and its sandbox hold for every task that is started through it.

With APP_ID, PRIVATE_KEY_PATH, WEBHOOK_SECRET and ALLOWED_ACCOUNTS, which temper app create writes to
a file, it also turns labelled issues into verified pull requests. It then listens on port 4567 of all
addresses. The webhook and the health checks are public, and all else stays behind the key.
On Gitea and Forgejo, GITEA_URL and GITEA_TOKEN take the place of the first two.`,
		Example: `  temper serve
  temper serve --port 8080 --budget 5
  temper serve --env-file temper.env --workers 6`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{console.NoResult: "text json"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return runServer(con, sess, cmd, s) },
	}
	flags := cmd.Flags()
	flags.StringVar(&s.host, "host", "", "listen on this `address` (default 127.0.0.1, and all with a GitHub App)")
	flags.StringVarP(&s.port, "port", "p", "",
		"listen on this `port` (default $TEMPER_API_PORT, else 3000; with a GitHub App $PORT, else 4567)")
	flags.BoolVar(&s.open, "no-auth", false, "ask for no key; on loopback only")
	flags.StringVar(&s.certificate, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	flags.StringVar(&s.key, "tls-key", "", "the PEM `file` with that certificate's private key")
	flags.Func("rate-limit",
		"let each address start this `number` of tasks, scans and model calls a minute (default 60)",
		cmdflag.CountInto(&s.perMinute))
	addWorkerFlags(flags, sess, &s.workerFlags)
	cmd.AddCommand(credentialsCommand(con, sess))
	return cmd
}

func runServer(con *console.Console, sess *session.Session, cmd *cobra.Command, s serveFlags) error {
	ctx := cmd.Context()
	log, err := startService(con, sess, s.workerFlags)
	if err != nil {
		return err
	}
	hasApp := config.HasApp(sess.Caller.Env)
	if !hasApp {
		if err := cmdflag.Refuse(cmd.Flags(), onlyForApp, "workers", "drain", "no-sandbox"); err != nil {
			return err
		}
	}
	served := &server.Server{Log: log, Work: s.work, Drain: time.Duration(s.drain)}
	served.Address, err = serverAddress(sess, s)
	if err != nil {
		return err
	}
	served.TLS, err = s.tlsConfig()
	if err != nil {
		return err
	}
	if key, err := filepath.Abs(s.key); err == nil && s.key != "" {
		sess.Caller.Hide = append(sess.Caller.Hide, key)
	}
	u, err := sess.Open(ctx)
	if err != nil {
		return err
	}
	served.User = u
	if hasApp {
		served.Queue, served.Bot, err = openQueue(ctx, u, s.workerFlags, log)
		if err != nil {
			return err
		}
		// A request can resume a stranger's task, which must find no more trust than it had.
		served.User, served.Work = served.Bot.Terms()
	}
	var credentials admin.Credentials
	var keys access.Keys
	if !s.open {
		credentials, err = admin.ServerKey(u, false)
		if err != nil {
			return err
		}
		keys = func() (map[string]string, error) { return admin.ServerKeys(u) }
	}
	served.Gate = access.NewGate(keys, u.Store.Sessions, s.perMinute)
	served.Listening = func(url string) { welcome(con, u, log, url, credentials, hasApp) }
	defer pruneInBackground(ctx, u, log)()
	return served.Run(ctx)
}

func serverAddress(sess *session.Session, s serveFlags) (string, error) {
	env := sess.Caller.Env
	host, port := cmp.Or(s.host, "127.0.0.1"), cmp.Or(s.port, config.Variable(env, "API_PORT"), defaultPort)
	if config.HasApp(env) {
		host, port = s.host, cmp.Or(s.port, env["PORT"], "4567")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", task.Invalid(fmt.Sprintf("the port must be a number up to 65535, not %q", port), "--port 8080")
	}
	host = strings.Trim(host, "[]")
	if s.open && !access.IsLoopback(host) {
		return "", task.Invalid("--no-auth is for loopback only: whoever reaches this server can run commands as you",
			"leave it out, or pass --host 127.0.0.1")
	}
	return net.JoinHostPort(host, port), nil
}

// tlsConfig returns nil where HTTPS is not asked for.
func (s serveFlags) tlsConfig() (*tls.Config, error) {
	if s.certificate == "" && s.key == "" {
		return nil, nil
	} else if s.certificate == "" || s.key == "" {
		return nil, task.Invalid("--tls-cert and --tls-key go together", "pass both")
	}
	pair, err := tls.LoadX509KeyPair(s.certificate, s.key)
	if err != nil {
		return nil, task.Invalid("the certificate or its key cannot be read: "+err.Error(),
			"name two PEM files that belong together")
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}, nil
}

// welcome says how to get in. A terminal gets a sign-in link. A log gets one only when the key is new, and
// never for a GitHub App, whose log is kept.
func welcome(
	con *console.Console, u *scope.User, log *slog.Logger, url string, credentials admin.Credentials, hasApp bool,
) {
	scheme, address, _ := strings.Cut(url, "://")
	host, port, _ := net.SplitHostPort(address) // A listener's address always has a port.
	if !access.IsLoopback(host) && scheme == "http" && !hasApp {
		log.Warn("the key crosses the network in the clear; pass --tls-cert and --tls-key, " +
			"or put a proxy with HTTPS in front")
	}
	if net.ParseIP(host).IsUnspecified() {
		url = scheme + "://127.0.0.1:" + port
	}
	if err := admin.NoteServer(u, url); err != nil {
		log.Warn("temper serve credentials will need --url", "error", err)
	}
	switch {
	case credentials.Key == "":
	case console.IsTerminal(con.Err) && con.Output.Format != "json":
		fmt.Fprintf(con.Err,
			"\nSign in, once and within %s:\n  %s\nFor the API's key, or another link: temper serve credentials\n\n",
			task.Span(access.LinkLife), access.Link(url, credentials.Key))
	case credentials.New && !hasApp:
		log.Info("made a key; sign in, once and within "+task.Span(access.LinkLife), "link",
			access.Link(url, credentials.Key))
	default:
		log.Info("temper serve credentials prints the key and a sign-in link")
	}
}
