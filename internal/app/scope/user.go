package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/config"
	"temper/internal/deliver"
	"temper/internal/notify"
	"temper/internal/proc"
	"temper/internal/secret"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// DatabaseVariable names a PostgreSQL database to use in place of the state folder's own.
const DatabaseVariable = "TEMPER_DATABASE_URL"

// SandboxVariable chooses the sandbox's back end as --sandbox does.
const SandboxVariable = "TEMPER_SANDBOX"

// notifyTimeout is how long notifications may keep Temper from exiting, once its result is out.
const notifyTimeout = 5 * time.Second

// A User is a caller with their state, in one checkout.
type User struct {
	Caller
	Paths config.Paths
	// Store is nil only after a Peek that has found none.
	Store    *store.Store
	Outbox   *notify.Outbox
	Checkout *workspace.Project
	// Revision, if set, stands in for the files in the checkout.
	Revision *Revision

	// ownEnv is Env as the process got it. A Project's Env also has keys from other places.
	ownEnv proc.Env
	stored func() (storedSecrets, error)
	masker func() *secret.Masker
	// said has the texts that are not to be said again.
	said *sync.Map
}

// An Opener opens a User, as Open and Peek do.
type Opener func(context.Context, Caller) (*User, error)

// Open makes the state folder and the store if need be. The User must be closed.
// The ways in call app.Open, which also recovers from a crash.
func Open(ctx context.Context, c Caller) (*User, error) {
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return nil, err
	}
	if err := paths.CreateState(); err != nil {
		return nil, err
	}
	u := newUser(c, paths)
	var checkout *workspace.Project
	var finding errgroup.Group
	finding.Go(func() (err error) {
		checkout, err = workspace.Find(ctx, c.Env, c.Dir, paths.State, c.Stacks)
		return err
	})
	if address := c.Env[DatabaseVariable]; address != "" {
		u.Store, err = store.Connect(ctx, paths.State, address)
	} else {
		u.Store, err = store.Open(ctx, paths.State)
	}
	if err := errors.Join(finding.Wait(), err); err != nil {
		return nil, errors.Join(err, u.Close())
	}
	u.Store.User = cmp.Or(c.Env["USER"], c.Env["LOGNAME"], fmt.Sprint("uid ", os.Getuid()))
	u = u.In(checkout)
	u.migrate(ctx, checkout)
	return u, nil
}

// Peek is Open for an operation that must create nothing. Where there is no store yet, the User has none.
func Peek(ctx context.Context, c Caller) (*User, error) {
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(store.Path(paths.State)); !errors.Is(err, fs.ErrNotExist) || c.Env[DatabaseVariable] != "" {
		return Open(ctx, c)
	}
	checkout, err := workspace.Find(ctx, c.Env, c.Dir, paths.State, c.Stacks)
	if err != nil {
		return nil, err
	}
	return newUser(c, paths).In(checkout), nil
}

func newUser(c Caller, paths config.Paths) *User {
	u := &User{Caller: c, Paths: paths, Outbox: &notify.Outbox{}, ownEnv: c.Env, said: &sync.Map{}}
	u.stored = storedIn(u.Vault())
	return u
}

// Close gives notifications a moment to go out, and closes the store. A User that is derived from this one shares
// both, and is not closed itself.
func (u *User) Close() error {
	if u.Store == nil {
		return nil
	}
	u.Outbox.Close(notifyTimeout)
	return u.Store.Close()
}

// For returns the User for one more operation of a process that lives on, as another caller asks for it.
// The folder's checkout and the stored secrets are looked up anew. The environment stays this one's.
func (u *User) For(ctx context.Context, c Caller) (*User, error) {
	c.Env = u.ownEnv
	checkout, err := u.FindCheckout(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	other := newUser(c, u.Paths)
	other.Store, other.Outbox = u.Store, u.Outbox
	return other.In(checkout), nil
}

// In returns the User in another checkout.
func (u *User) In(checkout *workspace.Project) *User {
	there := *u
	there.Checkout = checkout
	return there.Masking(checkout.From, nil)
}

// FindCheckout returns the checkout that a folder belongs to.
func (u *User) FindCheckout(ctx context.Context, dir string) (*workspace.Project, error) {
	checkout, err := workspace.Find(ctx, u.ownEnv, dir, u.Paths.State, u.Stacks)
	if err == nil && u.Store != nil {
		u.migrate(ctx, checkout)
	}
	return checkout, err
}

// migrate only reports a failure. Snapshots that stay where they were can still be read, and the next command
// tries again.
func (u *User) migrate(ctx context.Context, checkout *workspace.Project) {
	err := checkout.Migrate(ctx, func(id string) ([]task.Task, error) {
		return u.Store.Tasks(ctx, store.Query{Project: id})
	})
	if err != nil {
		u.Notice(err.Error())
	}
}

// OwnEnv returns the environment for another Temper. It has no stored secrets, which other programs could read there.
func (u *User) OwnEnv() proc.Env { return u.ownEnv }

// ProjectKey returns the store's name for the checkout's project, or for all projects.
func (u *User) ProjectKey(all bool) string {
	if all {
		return ""
	}
	return cmp.Or(u.Checkout.ID(), NoProject)
}

// NoProject is the key of a project that has never had a task.
const NoProject = "none"

// Actor returns who is acting, for the record.
func (u *User) Actor() task.Actor {
	return task.Actor{Name: cmp.Or(u.Person, u.Store.User), Via: cmp.Or(u.Via, "on the command line")}
}

// Notice tells the user of things that change no result.
func (u *User) Notice(texts ...string) {
	for _, text := range texts {
		u.Event(task.Event{Kind: task.EventNotice, Text: u.Mask(text)})
	}
}

// NoticeOnce is Notice for a text that may come up again and again.
func (u *User) NoticeOnce(text string) {
	if u.IsNews(text) {
		u.Notice(text)
	}
}

// IsNews reports whether this is the first time that it is asked about the text.
func (u *User) IsNews(text string) bool {
	_, said := u.said.LoadOrStore(text, true)
	return !said
}

// Deliverer returns what delivers work into the checkout.
func (u *User) Deliverer() deliver.Deliverer {
	return deliver.Deliverer{Project: u.Checkout, Notify: func(text string) { u.Notice(text) }}
}

// OpenFile opens a file of the checkout, by its path from the top.
func (u *User) OpenFile(name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(u.Checkout.Root, name))
}

// Absolute returns a path that is absolute or from the checkout's top, as an absolute one.
func (u *User) Absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Checkout.Root, name)
}

// FromTop returns the path, from the checkout's top, of what the user has named.
func (u *User) FromTop(name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(u.Dir, name)
	}
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", task.Invalid("there is no "+name, "")
	}
	if !task.Holds(u.Checkout.Root, resolved) {
		return "", task.Invalid(resolved+" is outside this project", "run it from there")
	}
	return filepath.Rel(u.Checkout.Root, resolved)
}
