package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"temper/internal/agent"
	"temper/internal/agent/servers"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Sources returns what the project has for the agent of a task, whose base is in base. unread names the files of MCP
// servers that could not be parsed.
func (a Agent) Sources(
	ctx context.Context, p *scope.Project, spec task.Spec, base stack.Project,
) (_ *agent.Sources, unread []string, _ error) {
	own := &agent.Sources{Values: servers.Values{Env: p.OwnEnv(), Dir: p.Checkout.Root}}
	switch {
	case p.Revision == nil:
		own.Files = checkoutFiles{p.Checkout.Root, base.Files}
	case p.Revision.Settings != "":
		own.Files = p.Checkout.Repo.Files(ctx, p.Revision.Settings).FS()
	default:
		own.Files = base.Files.FS()
	}
	for dir, atTop := p.Checkout.From, false; !atTop; dir, atTop = path.Dir(dir), dir == "." {
		own.Dirs = append(own.Dirs, dir)
	}
	// A server runs what it finds in its folder, so that must be one that neither the agent nor a stranger writes.
	var refusal string
	if p.Revision != nil || p.Server {
		own.Values.Dir, refusal = "/", "a project's servers run only for your own checkout"
	} else if spec.Workspace.InPlace && spec.Sandbox.Confines() {
		own.Values.Dir, own.Exposed, refusal = "/", p.Checkout.Root, agent.InPlace
	}

	found, unread := a.projectServers(own.Files, &own.Values)
	for _, s := range found {
		trusted := false
		if refusal == "" && p.Store != nil {
			var err error
			trusted, err = p.Store.Trusts(ctx, p.Checkout.ID(), s.digest())
			if err != nil {
				return nil, nil, err
			}
		}
		if !trusted {
			s.Unusable = cmp.Or(s.Unusable, refusal,
				"it is in "+s.file+", and not trusted; accept it with temper trust")
		}
		own.Servers = append(own.Servers, s.Server)
	}
	return own, unread, nil
}

// A projectServer is an MCP server that a project defines.
type projectServer struct {
	servers.Server
	file string
	// shown is all that the user is asked to trust: the definition, with a fingerprint of the script that it runs.
	shown string
}

func (s projectServer) digest() string { return fmt.Sprintf("mcp %x", sha256.Sum256([]byte(s.shown))) }

func (a Agent) projectServers(files fs.FS, values *servers.Values) (all []projectServer, unread []string) {
	open := func(name string) (io.ReadCloser, error) { return files.Open(name) }
	for _, file := range a.Servers.Files {
		text, err := textfile.ReadFS(files, file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var written []servers.Server
		if err == nil {
			written, err = a.Servers.Parse(text, &servers.Values{})
		}
		if err != nil {
			unread = append(unread, fmt.Sprintf("the MCP servers in %s: %v", file, err))
			continue
		}
		filled, _ := a.Servers.Parse(text, values) // It has just been parsed.
		for _, s := range filled {
			at := slices.IndexFunc(written, func(other servers.Server) bool { return other.Name == s.Name })
			definition, _ := json.Marshal(written[at]) // Strings always encode.
			shown := file + ": " + string(definition)
			if script := config.Fingerprint(open, s.Dir, shellescape.QuoteCommand(s.Command)); script != "" {
				shown += " (script " + script + ")"
			}
			all = append(all, projectServer{s, file, shown})
		}
	}
	return all, unread
}

// TrustServers lets --allow name the MCP servers that the project defines, until they change. It returns them.
func TrustServers(ctx context.Context, u *scope.User) (shown []string, _ error) {
	for _, a := range codingAgents() {
		found, _ := a.projectServers(os.DirFS(u.Checkout.Root), &servers.Values{Env: u.OwnEnv(), Dir: u.Checkout.Root})
		for _, s := range found {
			if s.Unusable != "" {
				continue
			}
			if err := u.Trust(ctx, s.digest()); err != nil {
				return nil, err
			}
			shown = append(shown, s.shown)
		}
	}
	slices.Sort(shown)
	return shown, nil
}

// checkoutFiles are the files in the user's checkout. Anyone may have committed a link, so one is followed only to
// what is in the task's base, and never to an ignored file or out of the checkout.
type checkoutFiles struct {
	root string
	base *git.Files
}

func (c checkoutFiles) Open(name string) (fs.File, error) {
	target, err := c.resolve(name)
	if err != nil {
		return nil, err
	}
	return os.OpenFile(target, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A named pipe must not block.
}

func (c checkoutFiles) resolve(name string) (string, error) {
	root, err := filepath.EvalSymlinks(c.root)
	if err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(root, name))
	if err != nil {
		return "", err
	}
	inside, within := strings.CutPrefix(target, root+"/")
	if !within || inside != name && !c.base.Stat(inside).Exists() {
		return "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return target, nil
}
