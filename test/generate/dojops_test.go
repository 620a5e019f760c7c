package generate

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"

	"temper/internal/toolchain"
	"temper/test/rig"
	"temper/test/scripted"
)

// TestDojOpsExamples runs the commands of DojOps' README, with temper for the name.
// Each script starts in a new repository, and has:
//
//	temper ARGS        runs Temper, which must succeed
//	exits N ARGS       runs Temper, which must exit so
//	replies FILE...    has the model answer with these files in turn; the last repeats
//	heard TEXT         wants the model's last request to hold the text
//
// $MODEL is the model's address. The Hub and the toolchain's mirror are stand-ins on loopback.
func TestDojOpsExamples(t *testing.T) {
	t.Parallel()
	standIns := httptest.NewServer(hubAndMirror())
	t.Cleanup(standIns.Close)
	model := func(ts *testscript.TestScript) *scripted.Server { return ts.Value("model").(*scripted.Server) }
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			m := scripted.Start(t)
			env.Values["model"], env.Cd = m, filepath.Join(env.WorkDir, "project")
			env.Vars = append(append(env.Vars, rig.Env(filepath.Join(env.WorkDir, "home")).List()...), "MODEL="+m.URL,
				"DOJOPS_PROVIDER=openai", "OPENAI_API_KEY=dummy-key", "OPENAI_BASE_URL="+m.URL,
				"DOJOPS_HUB_URL="+standIns.URL, "DOJOPS_HUB_TOKEN=hub-token", "TEMPER_TOOLCHAIN_MIRROR="+standIns.URL)
			return os.MkdirAll(env.Cd, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"temper": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec("temper", args...)) },
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				want, err := strconv.Atoi(args[0])
				ts.Check(err)
				if err := ts.Exec("temper", args[1:]...); fmt.Sprint(err) != fmt.Sprint("exit status ", want) {
					ts.Fatalf("temper ended with %v", err)
				}
			},
			"replies": func(ts *testscript.TestScript, _ bool, files []string) {
				var script []scripted.Step
				for _, name := range files {
					script = append(script, scripted.Say(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), name))))
				}
				model(ts).Play(script...)
			},
			"heard": func(ts *testscript.TestScript, _ bool, args []string) {
				if requests := model(ts).Requests(); !strings.Contains(requests[len(requests)-1].Body, args[0]) {
					ts.Fatalf("the model got:\n%s", requests[len(requests)-1].Body)
				}
			},
		},
	})
}

func hubAndMirror() http.Handler {
	module := strings.Replace(caddy, "name: caddy,", "name: nginx-config,", 1)
	files := fstest.MapFS{
		"api/search":                      {Data: []byte(`[{"name": "nginx-config"}]`)},
		"api/packages/nginx-config":       {Data: []byte(`{"latestVersion": {"semver": "1.0.0"}}`)},
		"api/download/nginx-config/1.0.0": {Data: []byte(module)},
	}
	for _, tool := range toolchain.Tools() {
		address, sums := tool.Addresses()
		download := bytes.NewBufferString("#!/bin/sh\n")
		if path.Ext(address) == ".zip" {
			program := fstest.MapFS{tool.Name: {Data: bytes.Clone(download.Bytes())}}
			download.Reset()
			archive := zip.NewWriter(download)
			_, _ = archive.AddFS(program), archive.Close() // Memory takes anything.
		}
		if tool.Name == "terraform" || tool.Name == "kubectl" {
			files[strings.TrimPrefix(address, "https://")] = &fstest.MapFile{Data: download.Bytes()}
			files[strings.TrimPrefix(sums, "https://")] = &fstest.MapFile{
				Data: fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(download.Bytes()), path.Base(address)),
			}
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("x-checksum-sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(module))))
		if r.Method != http.MethodPost {
			http.FileServerFS(files).ServeHTTP(w, r)
		}
	})
}
