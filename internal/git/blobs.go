package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// blobIDs returns a line for each entry that has contents.
func blobIDs(entries []Entry) string {
	var ids strings.Builder
	for _, entry := range entries {
		if entry.hasBlob() {
			ids.WriteString(entry.ID + "\n")
		}
	}
	return ids.String()
}

func (e Entry) hasBlob() bool { return e.IsFile() || e.Mode == ModeSymlink }

// blobHeader reads the line "id blob size", after which cat-file prints the contents and a newline.
func blobHeader(line string) (id string, size int, _ error) {
	id, rest, _ := strings.Cut(strings.TrimSpace(line), " blob ")
	size, err := strconv.Atoi(rest)
	if err != nil {
		return "", 0, fmt.Errorf("git cat-file: %s", id)
	}
	return id, size, nil
}

// Blobs returns the contents of the entries that are files or links, by id.
func (r Repo) Blobs(ctx context.Context, entries ...Entry) (map[string]string, error) {
	ids, blobs := blobIDs(entries), map[string]string{}
	if ids == "" {
		return blobs, nil
	}
	out, err := r.Raw(ctx, ids, "cat-file", "--batch")
	for err == nil && out != "" {
		header, rest, _ := strings.Cut(out, "\n")
		id, size, err := blobHeader(header)
		if err != nil {
			return nil, err
		}
		blobs[id], out = rest[:size], rest[size+1:]
	}
	return blobs, err
}

// EachBlob shows visit the contents of each entry that is a file or a link, with its index. It holds one at a time.
func (r Repo) EachBlob(ctx context.Context, entries []Entry, visit func(i int, contents string) error) error {
	ids := blobIDs(entries)
	if ids == "" {
		return nil
	}
	err, failure := r.stream(ctx, ids, []string{"cat-file", "--batch", "--buffer"}, func(output *os.File) error {
		return readBlobs(bufio.NewReader(output), entries, visit)
	})
	// If git has stopped first, it knows why. Otherwise it fails only for want of a reader.
	if failure != nil && (err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return failure
	}
	return err
}

func readBlobs(from *bufio.Reader, entries []Entry, visit func(int, string) error) error {
	for i, entry := range entries {
		if !entry.hasBlob() {
			continue
		}
		header, err := from.ReadString('\n')
		if err != nil {
			return err
		}
		_, size, err := blobHeader(header)
		if err != nil {
			return err
		}
		contents := make([]byte, size+1)
		if _, err := io.ReadFull(from, contents); err != nil {
			return err
		}
		if err := visit(i, string(contents[:size])); err != nil {
			return err
		}
	}
	return nil
}

// Sizes returns, by id, the bytes of the files and links on both sides of the changes.
func (r Repo) Sizes(ctx context.Context, changes []Change) (map[string]int, error) {
	var entries []Entry
	for _, change := range changes {
		entries = append(entries, change.Old, change.New)
	}
	out, err := r.Raw(ctx, blobIDs(entries), "cat-file", "--batch-check", "--buffer")
	sizes := map[string]int{}
	for line := range strings.Lines(out) {
		id, size, _ := blobHeader(line) // Reading one that is missing says so.
		sizes[id] = size
	}
	return sizes, err
}
