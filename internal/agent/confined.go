package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// In a program's arguments and variables, these stand for the address and the token of each turn's gateway.
const (
	GatewayURL   = "TEMPER-GATEWAY-URL"
	GatewayToken = "TEMPER-GATEWAY-TOKEN"
)

// Needs are what a program must have in a sandbox, besides its workspace.
type Needs struct {
	// Read and Write are files of the user's. Those that are not there are left out.
	Read, Write []string
	// Hosts are where its model is, if no gateway leads there.
	Hosts []string
	// Files are texts that take the place of the user's files at these paths.
	Files map[string]string
}

// AddTo gives a sandbox what is needed.
func (n Needs) AddTo(plan *sandbox.Plan) {
	plan.Read, plan.Write = task.Union(plan.Read, n.Read), task.Union(plan.Write, n.Write)
	plan.Hosts, plan.Files = task.Union(plan.Hosts, n.Hosts), proc.Env(plan.Files).With(n.Files)
}

// A Confinable is an Agent with Needs.
type Confinable interface{ InSandbox() Needs }

// InSandbox returns what the program must have there.
func (p *Program) InSandbox() Needs { return p.Needs }

// Confined reports whether the agent works in a sandbox.
func (c Config) Confined() bool { return c.Sandbox.Confines() }

// Boxed is a Shell that may be a sandbox.
type Boxed interface{ Box() *sandbox.Box }

// SandboxOf returns what confines the shell's commands, or nil.
func SandboxOf(shell Shell) *sandbox.Box {
	if confined, ok := shell.(Boxed); ok {
		return confined.Box()
	}
	return nil
}

// Relay has the program reach the service through a gateway, which alone knows the key. Each of
// the variables gets the gateway's token. The adapter must point the program at GatewayURL.
func (p *Program) Relay(service gateway.Service, variables ...string) {
	p.service = service
	for _, name := range variables {
		p.Login.Env[name] = GatewayToken
	}
}

// SendHeaders has the gateway add the user's custom headers, which may hold a key. Call it after Relay.
func (p *Program) SendHeaders(headers http.Header) { p.service.Headers = headers }

// Relayed reports whether Relay has been called.
func (p *Program) Relayed() bool { return p.service.URL != "" }

// WithKey returns a service whose key does not change.
func WithKey(url, key string) gateway.Service {
	return gateway.Service{URL: url, Key: func(context.Context) (string, error) { return key, nil }}
}

// WriteInto puts files and links into a folder that a sandboxed program may have changed.
// It follows no link that leads out of the folder.
func WriteInto(dir string, files, links map[string]string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("open the agent's own folder: %w", err)
	}
	defer root.Close()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(files)), slices.Collect(maps.Keys(links))) {
		if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		}
		if target, isLink := links[name]; isLink {
			err = errors.Join(err, root.Symlink(target, name))
		} else {
			err = errors.Join(err, root.WriteFile(name, []byte(files[name]), 0o600))
		}
	}
	return err
}

// OpenUntrusted opens a file that a program has left in a folder. It follows no link out of the folder, and
// does not block on a named pipe.
func OpenUntrusted(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Exec runs the turn's command, with the gateways that the program has. It calls flush once the command has ended.
func (s *Session) Exec(ctx context.Context, cmd proc.Command, flush func()) (err error) {
	p, box := s.program, SandboxOf(s.shell)
	closeServers, err := s.openServers(ctx, &cmd)
	if err != nil {
		return err
	}
	defer closeServers()
	if !p.Relayed() {
		defer flush()
		s.exit, err = s.shell.Exec(ctx, cmd)
		return err
	}
	listener, err := box.Listen(0)
	if err != nil {
		return fmt.Errorf("listen for the model's gateway in the sandbox: %w", err)
	}
	budget := gateway.Budget{BudgetUSD: s.BudgetUSD, Prices: p.Prices, Model: s.Model}
	gate, err := gateway.Start(listener, p.service, budget, p.Env.With(p.Network))
	if err != nil {
		return fmt.Errorf("start the model's gateway: %w", err)
	}
	fillIn(&cmd, strings.NewReplacer(GatewayURL, gate.URL, GatewayToken, gate.Token), p.Env)
	s.exit, err = s.shell.Exec(ctx, cmd)
	flush()
	spent, refused := gate.Close()
	s.countUnreported(spent)
	if problem := gate.Problem(); problem != nil && ctx.Err() == nil {
		return problem
	}
	if err != nil || !refused {
		return err
	}
	// The loop ends the task if its own count agrees, and else lets it go on with what is left.
	s.BeforeRequest()
	return errors.Join(context.Cause(ctx),
		&task.Setback{Kind: task.Transient, Cause: "the gateway stopped the turn at its budget"})
}

// fillIn puts a gateway's address into a command, and keeps the user's proxy out of the way to it.
func fillIn(cmd *proc.Command, fill *strings.Replacer, user proc.Env) {
	for _, texts := range [][]string{cmd.Argv, cmd.Env} {
		for i := range texts {
			texts[i] = fill.Replace(texts[i])
		}
	}
	direct := strings.TrimRight("127.0.0.1,localhost,"+user["NO_PROXY"]+","+user["no_proxy"], ",")
	cmd.Env = proc.ParseEnv(cmd.Env).With(proc.Env{"NO_PROXY": direct, "no_proxy": direct}).List()
}

// countUnreported adds the spending that the gateway saw and the program did not report, since any process in the
// sandbox can call the model.
func (s *Session) countUnreported(spent task.Usage) {
	if s.journal != nil {
		s.journal.CatchUp(s.Conversation)
	}
	more := spent.Minus(s.Meter.Total())
	if more.USD > 0 && more.Input+more.Output+more.CacheRead+more.CacheWrite > 0 {
		s.Meter.Add(more)
	}
}
