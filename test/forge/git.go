package forge

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Files are contents by path. Those that start with #! are executable.
type Files map[string]string

// Deleted is the content that removes a file in a push.
const Deleted = "\x00deleted"

// Submodule and then a commit is the content that makes a path a submodule in a push.
const Submodule = "\x00submodule "

// A Push is one ref that was moved, over HTTP or by a Person.
type Push struct {
	By, Ref       string
	Before, After string // Empty for a ref that is new, or deleted.
	Forced        bool   // Commits were lost. Git does not tell a server of --force itself.
}

const (
	gitConfig = `[core]
	hooksPath = %q
	quotePath = false
	fsync = none
[receive]
	hideRefs = refs/pull
	autogc = false
[maintenance]
	auto = false
[uploadpack]
	allowAnySHA1InWant = true
	allowFilter = true
`
	preReceive = `#!/bin/sh
while read -r before after ref; do
	for commit in $([ "$FORGE_SIGNATURES" = true ] && git rev-list "$after" --not --all); do
		git cat-file commit "$commit" | grep -q '^gpgsig ' && continue
		printf 'error: GH013: Repository rule violations found for %s.\n\n' "$ref"
		echo "- Commits must have verified signatures."
		exit 1
	done
	[ "$FORGE_WORKFLOWS" = true ] && continue
	file=$(git log --format= --name-only "$after" --not --all -- .github/workflows 2>/dev/null | head -n 1)
	[ -z "$file" ] && continue
	echo "refusing to allow a GitHub App to create or update workflow \` + "`$file\\` without \\`workflows\\`" +
		` permission"
	exit 1
done
`
	postReceive = "#!/bin/sh\ncat >pushed\n"
)

func (s *Server) setUpGit() {
	check(os.WriteFile(filepath.Join(s.dir, ".gitconfig"), fmt.Appendf(nil, gitConfig, s.dir), 0o644))
	check(os.WriteFile(filepath.Join(s.dir, "pre-receive"), []byte(preReceive), 0o755))
	check(os.WriteFile(filepath.Join(s.dir, "post-receive"), []byte(postReceive), 0o755))
}

func (s *Server) gitEnv() []string {
	return []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
}

func (s *Server) git(dir, stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, s.gitEnv(), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

// Git runs git in the bare repository, and returns its output without the space around it.
func (r *Repo) Git(args ...string) string {
	return strings.TrimSpace(must(r.hub.git(r.Dir, "", args...)))
}

// SHA returns the commit that a ref names, or "" if there is none.
func (r *Repo) SHA(ref string) string {
	out, _ := r.hub.git(r.Dir, "", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	return strings.TrimSpace(out)
}

func (r *Repo) tip(branch string) string { return r.SHA("refs/heads/" + branch) }

// Files returns all files at a ref.
func (r *Repo) Files(ref string) Files {
	files := Files{}
	for name := range strings.SplitSeq(r.Git("ls-tree", "-rz", "--name-only", ref), "\x00") {
		if name != "" {
			files[name] = must(r.hub.git(r.Dir, "", "cat-file", "blob", ref+":"+name))
		}
	}
	return files
}

// Pushes returns all that took effect, oldest first.
func (r *Repo) Pushes() []Push {
	defer r.hub.lock()()
	return append([]Push(nil), r.pushes...)
}

// commit points the branch at a new commit, and returns that.
func (r *Repo) commit(author, branch, parent string, files Files) string {
	var stream strings.Builder
	message := fmt.Sprint("Change ", r.hub.nextID()%(1<<32))
	fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :1\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n",
		branch, author, time.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintln(&stream, "from", parent)
	}
	for name, text := range files {
		mode := "100644"
		if strings.HasPrefix(text, "#!") {
			mode = "100755"
		}
		if text == Deleted {
			fmt.Fprintf(&stream, "D %q\n", name)
		} else if commit, isLink := strings.CutPrefix(text, Submodule); isLink {
			fmt.Fprintf(&stream, "M 160000 %s %q\n", commit, name)
		} else {
			fmt.Fprintf(&stream, "M %s inline %q\ndata %d\n%s\n", mode, name, len(text), text)
		}
	}
	return strings.TrimSpace(must(r.hub.git(r.Dir, stream.String()+"\nget-mark :1\n", "fast-import", "--quiet",
		"--force")))
}

// pushed records a push, and brings up to date the pull requests that it touches.
func (r *Repo) pushed(p Push) {
	if p.Before != "" && p.After != "" {
		p.Forced = r.Git("rev-list", "-1", p.After+".."+p.Before) != ""
	}
	r.pushes = append(r.pushes, p)
	none := strings.Repeat("0", 40)
	r.emit("push", "", p.By, object{
		"ref": p.Ref, "before": cmp.Or(p.Before, none), "after": cmp.Or(p.After, none), "forced": p.Forced,
		"created": p.Before == "", "deleted": p.After == "",
	})
	for _, base := range r.hub.repos {
		for _, pull := range base.issues {
			switch {
			case !pull.IsPull || pull.Closed:
			case base == r && p.Ref == "refs/heads/"+pull.Base && p.After != "":
				pull.BaseSHA = p.After
			case pull.HeadRepo != r || p.Ref != "refs/heads/"+pull.Head:
			case p.After == "":
				pull.close(p.By)
			default:
				pull.follow()
				pull.emit("synchronize", p.By, object{"before": p.Before, "after": p.After})
			}
		}
	}
}

var gitPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/([^/]+)/([^/]+?)(?:\.git)?(/info/refs|/git-upload-pack|/git-receive-pack)$`)
})

func (c *call) serveGit() {
	match := gitPath().FindStringSubmatch(c.request.URL.Path)
	push := match[3] == "/git-receive-pack" || c.query("service") == "git-receive-pack"
	env, admitted := c.admitGit(match[1], match[2], push)
	if !admitted {
		return
	}
	if push {
		c.repo.pushing.Lock()
		defer c.repo.pushing.Unlock()
	}
	request := c.request.Clone(c.request.Context())
	request.URL.Path = "/" + filepath.Base(c.repo.Dir) + match[3]
	backend := cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Dir: c.dir, Env: env,
		Stderr: io.Discard,
	}
	backend.ServeHTTP(c.out, request)
	if !push {
		return
	}
	log := filepath.Join(c.repo.Dir, "pushed")
	moved, _ := os.ReadFile(log) // Missing if nothing was pushed.
	_ = os.Remove(log)
	defer c.lock()()
	for line := range strings.Lines(string(moved)) {
		fields := strings.Split(strings.TrimSuffix(strings.ReplaceAll(line, strings.Repeat("0", 40), ""), "\n"), " ")
		c.repo.pushed(Push{By: c.token.Login, Before: fields[0], After: fields[1], Ref: fields[2]})
	}
}

// admitGit answers a request that may not go on. For any other it returns git's environment.
func (c *call) admitGit(owner, name string, push bool) (env []string, admitted bool) {
	defer c.lock()()
	c.repo = c.repoNamed(owner, name)
	signedIn := c.signIn()
	visible := c.repo != nil && c.token.may(c.repo, "metadata", "read")
	switch {
	case !signedIn || c.token == nil && (push || !visible):
		c.out.header.Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(c.out, "Invalid username or token.", http.StatusUnauthorized)
	case !visible:
		http.Error(c.out, "Repository not found.", http.StatusNotFound)
	case !c.token.may(c.repo, "contents", "read"), push && !c.token.may(c.repo, "contents", "write"):
		http.Error(c.out, fmt.Sprintf("Permission to %s.git denied to %s.", c.repo.FullName, c.token.Login),
			http.StatusForbidden)
	default:
		return append(c.gitEnv(), "GIT_PROJECT_ROOT="+c.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=forge",
			fmt.Sprint("FORGE_SIGNATURES=", c.repo.rules.Signatures),
			fmt.Sprint("FORGE_WORKFLOWS=", c.token.may(c.repo, "workflows", "write"))), true
	}
	return nil, false
}
