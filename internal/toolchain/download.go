package toolchain

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Limits of a download, and of the program in it.
const (
	maxBytes = 1 << 30
	timeout  = 20 * time.Minute
)

// download puts the tool's program into bin.
func (d Dir) download(ctx context.Context, t Tool, bin string) error {
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	address, sumsAddress := t.Addresses()
	var sums bytes.Buffer
	if err := d.fetch(ctx, sumsAddress, &sums, 4<<20); err != nil {
		return err
	}
	want := checksumIn(sums.String(), path.Base(address))
	if want == "" {
		return fmt.Errorf("%s has no checksum for %s, so it was not installed", sumsAddress, path.Base(address))
	}
	archive, err := os.CreateTemp(filepath.Dir(bin), "download-")
	if err != nil {
		return err
	}
	defer os.Remove(archive.Name())
	defer archive.Close()
	hash := sha256.New()
	if err := d.fetch(ctx, address, io.MultiWriter(archive, hash), maxBytes); err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want {
		return fmt.Errorf("%s has the checksum %s, and its maker says %s, so it was not installed", address, got, want)
	}
	program, err := unpack(archive, address, t.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", address, err)
	}
	if err := os.Mkdir(bin, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(bin, t.Name), os.O_CREATE|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	return errors.Join(copyAtMost(file, program, maxBytes), file.Sync(), file.Close())
}

// fetch reads an address, from the user's mirror if there is one.
func (d Dir) fetch(ctx context.Context, address string, into io.Writer, most int64) error {
	if mirror := d.Env["TEMPER_TOOLCHAIN_MIRROR"]; mirror != "" {
		address = strings.TrimSuffix(mirror, "/") + "/" + strings.TrimPrefix(address, "https://")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", address, response.Status)
	}
	return copyAtMost(into, response.Body, most)
}

func copyAtMost(to io.Writer, from io.Reader, most int64) error {
	n, err := io.Copy(to, io.LimitReader(from, most+1))
	if n > most {
		return fmt.Errorf("the download is larger than the limit of %d MB", most>>20)
	}
	return err
}

// checksumIn finds a file's SHA-256 in the output of sha256sum, in a file that has only that, or in a GitHub release.
func checksumIn(sums, file string) string {
	var release struct {
		Assets []struct{ Name, Digest string }
	}
	_ = json.Unmarshal([]byte(sums), &release) // Anything else has no assets.
	for _, asset := range release.Assets {
		if asset.Name == file {
			return strings.TrimPrefix(asset.Digest, "sha256:")
		}
	}
	if only := strings.Fields(sums); len(only) == 1 && len(only[0]) == 2*sha256.Size {
		return strings.ToLower(only[0])
	}
	for line := range strings.Lines(sums) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == file {
			return strings.ToLower(fields[0])
		}
	}
	return ""
}

// unpack returns the contents of the one program in a download. No name in an archive is used as a path.
func unpack(archive *os.File, address, program string) (io.Reader, error) {
	size, err := archive.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(archive, 0, size)
	switch {
	case strings.HasSuffix(address, ".zip"):
		files, err := zip.NewReader(whole, size)
		if err != nil {
			return nil, err
		}
		for _, file := range files.File {
			if path.Base(file.Name) == program && file.Mode().IsRegular() {
				return file.Open()
			}
		}
	case strings.HasSuffix(address, ".tar.gz"):
		plain, err := gzip.NewReader(whole)
		if err != nil {
			return nil, err
		}
		for files := tar.NewReader(plain); err == nil; {
			var header *tar.Header
			header, err = files.Next()
			if err == nil && path.Base(header.Name) == program && header.Typeflag == tar.TypeReg {
				return files, nil
			}
		}
	default:
		return whole, nil
	}
	return nil, errors.New("there is no " + program + " in it")
}
