package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"temper/internal/safewrite"
	"temper/internal/task"
	"temper/internal/workspace/spare"
)

// Spares returns a task's copies of the files that no snapshot holds.
func (p *Project) Spares(id string) spare.Files { return spare.Open(p.state, id, p.Root, p.Stacks) }

// takeSpares copies what git would not give back of the user's files, before a task works on them.
func (p *Project) takeSpares(ctx context.Context, id string, base task.Snapshot, notify func(string)) error {
	users := p.users("")
	unseen, err := users.unseen(ctx)
	if err != nil {
		return fmt.Errorf("list the ignored files: %w", err)
	}
	if err := p.Spares(id).Take(unseen, notify); err != nil {
		return err
	}
	converted, err := users.converted(ctx, base)
	if err != nil {
		return err
	}
	return p.Spares(id).TakeOriginals(ctx, users.Repo, converted)
}

// converted returns the files whose size is not that of their contents in a tree, or whose permissions are not
// the usual ones, up to the limits for spares. What Git LFS converts, it gives back exactly.
func (c checkout) converted(ctx context.Context, tree task.Snapshot) (names []string, _ error) {
	lines, err := c.List(ctx, "ls-tree", "-r", "-z", "--long", string(tree))
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, line := range lines {
		// "mode type id size\tpath"
		meta, name, _ := strings.Cut(line, "\t")
		stored, _ := strconv.ParseInt(meta[strings.LastIndexByte(meta, ' ')+1:], 10, 64)
		info, err := os.Lstat(filepath.Join(c.WorkTree, name))
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		usual := slices.Contains([]os.FileMode{0o644, 0o664, 0o755, 0o775}, info.Mode())
		if (info.Size() != stored || !usual) && safewrite.Direct(c.WorkTree, name) {
			names, sizes[name] = append(names, name), info.Size()
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	large, err := c.List(ctx, "--no-literal-pathspecs", "ls-files", "-z", "--", ":(attr:filter=lfs)")
	inLFS, room, count := newPathSet(large), int64(spare.MaxBytes), 0
	return slices.DeleteFunc(names, func(name string) bool {
		if inLFS[name] || count == spare.MaxFiles || sizes[name] > room || len(c.unreadableOf([]string{name})) > 0 {
			return true
		}
		room, count = room-sizes[name], count+1
		return false
	}), err
}
