package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/agent/servers"
	"temper/internal/agent/skills"
	"temper/internal/proc"
)

// Sources say where an agent's skills, subagents and MCP servers may come from, besides the user's own folders.
type Sources struct {
	// Files are the project's, and Dirs its folders from the user's up to the top.
	Files fs.FS
	Dirs  []string
	// Servers are those that the project defines for this agent.
	Servers []servers.Server
	// Exposed, if set, is a folder that the agent writes from its sandbox. No server may run anything in it.
	Exposed string
	// Values fill in the definitions of servers. Their commands start in its Dir.
	Values servers.Values
}

// In returns the project's folders that have one of the names, the nearest to the user first.
func (s *Sources) In(names ...string) (dirs []string) {
	for _, dir := range s.Dirs {
		for _, name := range names {
			dirs = append(dirs, path.Join(dir, name))
		}
	}
	return dirs
}

// LeftOutOf names, each with its reason, what the agent has without Temper and lacks here.
func LeftOutOf(a Agent) []string {
	if p, ok := a.(interface{ program() *Program }); ok {
		return p.program().leftOut
	}
	return nil
}

func (p *Program) program() *Program { return p }

// LeaveOut notes that the named things of a kind, if there are any, do not come along.
func (p *Program) LeaveOut(kind string, names []string, why string) {
	if len(names) > 1 {
		kind += "s"
	}
	if len(names) > 0 {
		p.leftOut = append(p.leftOut, fmt.Sprintf("the %s %s%s", kind, strings.Join(names, ", "), why))
	}
}

// Bring notes what could not be read of the sets, and lets a sandbox read their links. It reports whether they hold
// anything.
func (p *Program) Bring(sets ...*skills.Set) (found bool) {
	for _, set := range sets {
		p.leftOut = append(p.leftOut, set.Problems...)
		p.Needs.Read = append(p.Needs.Read, slices.Sorted(maps.Values(set.Links))...)
		found = found || len(set.Names) > 0
	}
	return found
}

// KitFolder returns a folder to lay out skills in. It is the same in each turn, as the conversation has their paths.
func (p *Program) KitFolder(shell Shell) (string, error) {
	if box := SandboxOf(shell); box != nil {
		return box.Own(), nil
	}
	dir := filepath.Join(p.State, "kits", fmt.Sprintf("%.8x", sha256.Sum256([]byte(shell.Root()))))
	return dir, os.MkdirAll(dir, 0o700)
}

// Describe is the Config's, and also names the servers that come along.
func (p *Program) Describe(byDefault ...string) []string {
	may := p.Config.Describe(byDefault...)
	for _, s := range p.Servers {
		may = append(may, "call the MCP server "+s.ID()+", which has your rights and no sandbox")
	}
	return may
}

// ChooseServers sets Servers to those that the rules name, and returns the names of the others.
// Of two with one name, the first that can be used counts.
func (p *Program) ChooseServers(defined ...[]servers.Server) (unnamed []string) {
	all := slices.Concat(defined...)
	byID := map[string]servers.Server{}
	for _, s := range all {
		if first, taken := byID[s.ID()]; !taken || first.Unusable != "" && s.Unusable == "" {
			byID[s.ID()] = s
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		switch s, named := byID[id].Allowing(p.Spec.Allow); {
		case !named:
			unnamed = append(unnamed, id)
		case s.Unusable != "":
			p.LeaveOut("MCP server", []string{id}, ": "+s.Unusable)
		case p.Own.Exposed != "" && s.Names(p.Own.Exposed):
			p.LeaveOut("MCP server", []string{id}, ": "+InPlace)
		default:
			p.Servers = append(p.Servers, s)
		}
	}
	for _, rule := range p.Spec.Allow {
		if servers.IsRule(rule) && !slices.ContainsFunc(all, func(s servers.Server) bool { return s.NamedBy(rule) }) {
			p.leftOut = append(p.leftOut, rule+", as "+p.Title+"'s settings have no such server turned on")
		}
	}
	return unnamed
}

// LeaveOutServers notes the servers that no rule names.
func (p *Program) LeaveOutServers(unnamed []string) {
	switch {
	case len(unnamed) == 0:
	case p.Spec.ReadOnly:
		p.LeaveOut("MCP server", unnamed, ", as a tool might write")
	default:
		p.LeaveOut("MCP server", unnamed, "; to bring one along, --allow mcp__"+unnamed[0])
	}
}

// ParseServers returns the servers in one of the user's files. One that cannot be parsed is noted, and has none.
func (p *Program) ParseServers(format servers.Format, file, text string, values *servers.Values) []servers.Server {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	found, err := format.Parse(text, values)
	if err != nil {
		p.leftOut = append(p.leftOut, fmt.Sprintf("the MCP servers in %s: %v", file, err))
	}
	return found
}

// ServersToken is the variable that holds the token for the gateway to the servers.
const ServersToken = "TEMPER_MCP_GATEWAY"

const serversURL = "TEMPER-SERVERS-URL"

// AddressOf returns what stands, in a program's arguments and variables, for its address of one of the Servers.
func AddressOf(s servers.Server) string { return serversURL + "/" + s.ID() }

// openServers gives the command a gateway to the program's servers, and returns the function that closes that.
func (s *Session) openServers(ctx context.Context, cmd *proc.Command) (closeAll func(), err error) {
	p := s.program
	if len(p.Servers) == 0 {
		return func() {}, nil
	}
	var listener net.Listener
	if box := SandboxOf(s.shell); box != nil {
		listener, err = box.Listen(0)
	} else {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("listen for the gateway to the MCP servers: %w", err)
	}
	gate := servers.Open(ctx, listener, p.Servers, p.Own.Values.Dir, p.Env)
	if ctx.Err() != nil {
		gate.Close()
		return nil, context.Cause(ctx)
	}
	for _, problem := range gate.Problems {
		s.Notice("left out: " + problem)
	}
	fillIn(cmd, strings.NewReplacer(serversURL, gate.URL), p.Env)
	cmd.Env = append(cmd.Env, ServersToken+"="+gate.Token)
	return gate.Close, nil
}

// InPlace is why a server that runs the checkout's files is left out.
const InPlace = "working in place, the agent could change what it runs outside the sandbox"

// Uncounted is why subagents are left out of an agent that does not report their spending as it happens.
const Uncounted = ", as a subagent's spending could not be followed"
