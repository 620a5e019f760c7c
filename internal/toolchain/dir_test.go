package toolchain_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"temper/internal/proc"
	"temper/internal/toolchain"
)

// release returns a download in the form that its name says, whose program is the text.
func release(address, program, text string) []byte {
	var out bytes.Buffer
	files := fstest.MapFS{"README": {}, "docs/" + program + "/page": {}, "top/" + program: {Data: []byte(text)}}
	switch path.Ext(address) {
	case ".zip":
		archive := zip.NewWriter(&out)
		_, _ = archive.AddFS(files), archive.Close()
	case ".gz":
		packed := gzip.NewWriter(&out)
		archive := tar.NewWriter(packed)
		_, _, _ = archive.AddFS(files), archive.Close(), packed.Close()
	default:
		out.WriteString(text)
	}
	return out.Bytes()
}

// mirror serves a tool with the checksum of one text, and a program of another.
func mirror(t *testing.T, tool toolchain.Tool, summed, served string) proc.Env {
	t.Helper()
	address, sumsAddress := tool.Addresses()
	sum := sha256.Sum256(release(address, tool.Name, summed))
	sums := fmt.Sprintf("%064d  another.tar.gz\n%x  %s\n", 0, sum, path.Base(address))
	if strings.Contains(sumsAddress, "api.github.com") {
		sums = fmt.Sprintf(`{"assets": [{"name": %q, "digest": "sha256:%x"}]}`, path.Base(address), sum)
	} else if tool.Name == "kubectl" {
		sums = fmt.Sprintf("%x", sum)
	}
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		strings.TrimPrefix(address, "https://"):     {Data: release(address, tool.Name, served)},
		strings.TrimPrefix(sumsAddress, "https://"): {Data: []byte(sums)},
	}))
	t.Cleanup(server.Close)
	return proc.Env{"TEMPER_TOOLCHAIN_MIRROR": server.URL}
}

func TestOnlyWhatMatchesItsChecksumIsInstalled(t *testing.T) {
	for _, tool := range toolchain.Tools() {
		if address, _ := tool.Addresses(); address == "" {
			continue
		}
		dir := toolchain.Dir{Path: t.TempDir(), Env: mirror(t, tool, "good", "good")}
		if err := dir.Install(t.Context(), tool); err != nil || dir.Installed(tool) != tool.Version {
			t.Errorf("%s: %v, and version %q is installed", tool.Name, err, dir.Installed(tool))
		}
		dir.Env = mirror(t, tool, "good", "tampered with")
		err := dir.Install(t.Context(), tool)
		if program, _ := os.ReadFile(filepath.Join(dir.Bin(), tool.Name)); err == nil ||
			!strings.Contains(err.Error(), "checksum") || string(program) != "good" {
			t.Errorf("%s: %v, and the program is %q", tool.Name, err, program)
		}
		err = dir.Remove(t.Context(), tool)
		if left, _ := filepath.Glob(filepath.Join(dir.Path, "*", "*")); err != nil || len(left) > 0 {
			t.Errorf("%s: %v, leaving %v", tool.Name, err, left)
		}
	}
}
