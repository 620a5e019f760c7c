//go:build tools

package sandbox

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"temper/test/rig"
)

// secret is the password and the token of every mirror here.
const secret = "planted-7f3a9c51e2"

// A mirror has one package, called lib, for each language. It gives nothing without a login.
type mirror struct {
	address string
	files   map[string]string

	mu sync.Mutex
	// loggedIn lists the requests that came with the login.
	loggedIn []string
}

// runMirror serves at https://mirror.test, and for anyone at any other name.
func (m machine) runMirror() *mirror {
	m.u.t.Helper()
	certificate := selfSigned(m.u.t, "mirror.test", "files.test")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	m.u.Write(rig.Files{m.u.InHome("ca.pem"): string(authority)})
	m.u.Env["SSL_CERT_FILE"] = m.u.InHome("ca.pem")
	served := newMirror("https://mirror.test")
	l := tls.NewListener(m.listen(":443"), &tls.Config{Certificates: []tls.Certificate{certificate}})
	go func() { _ = (&http.Server{Handler: served, ErrorLog: log.New(io.Discard, "", 0)}).Serve(l) }()
	return served
}

// runLocalMirror serves over plain HTTP, at an address that leads to port 4873 on loopback.
func (m machine) runLocalMirror(address string) *mirror {
	m.u.t.Helper()
	served, l := newMirror(address), m.listen("127.0.0.1:4873")
	go func() { _ = http.Serve(l, served) }()
	return served
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, password, _ := r.BasicAuth()
	known := name == "me" && password == secret ||
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") == secret ||
		r.Header.Get("Private-Token") == secret
	if known {
		m.mu.Lock()
		m.loggedIn = append(m.loggedIn, r.Method+" "+r.Host+r.URL.Path)
		m.mu.Unlock()
		http.SetCookie(w, &http.Cookie{Name: "session", Value: secret})
	}
	file, found := m.files[r.URL.Path]
	switch to := r.URL.Query().Get("to"); {
	case r.Host == "files.test":
		fmt.Fprintln(w, "anyone's file")
	case !known:
		w.Header().Set("WWW-Authenticate", `Basic realm="mirror"`)
		w.WriteHeader(http.StatusUnauthorized)
	case to != "":
		http.Redirect(w, r, to, http.StatusFound)
	case !found:
		http.Error(w, fmt.Sprint("there is no such thing for ", r.Header), http.StatusNotFound)
	default:
		if strings.HasPrefix(file, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(file))
	}
}

func (m *mirror) logins() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.loggedIn, "\n")
}

func newMirror(address string) *mirror {
	m := &mirror{address: address, files: map[string]string{}}
	for name, version := range map[string]string{"lib": "1.0.0", "pnpm": "9.0.0"} {
		manifest := fmt.Sprintf(`{"name":%q,"version":%q,"bin":{%[1]q:"bin/pnpm.cjs"}`, name, version)
		tarball := tarred(rig.Files{"package/package.json": manifest + "}", "package/bin/pnpm.cjs": "console.log(42)"})
		at, sum := fmt.Sprintf("/npm/%s/-/%[1]s-%s.tgz", name, version), sha512.Sum512([]byte(tarball))
		manifest += fmt.Sprintf(`,"dist":{"tarball":%q,"shasum":"%x","integrity":"sha512-%s"}}`,
			address+at, sha1.Sum([]byte(tarball)), base64.StdEncoding.EncodeToString(sum[:]))
		m.files[at], m.files["/npm/"+name+"/"+version] = tarball, manifest
		m.files["/npm/"+name] = fmt.Sprintf(
			`{"name":%q,"dist-tags":{"latest":%q},"versions":{%[2]q:%s},"time":{%[2]q:"2020-01-01T00:00:00Z"}}`,
			name, version, manifest)
	}

	const wheelName = "lib-1.0-py3-none-any.whl"
	wheel := zipped(rig.Files{
		"lib.py": "", "lib-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: lib\nVersion: 1.0\n",
		"lib-1.0.dist-info/WHEEL":  "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"lib-1.0.dist-info/RECORD": "lib.py,,\n",
	})
	m.files["/pypi/files/"+wheelName] = wheel
	m.files["/pypi/simple/lib/"] = fmt.Sprintf(`<!DOCTYPE html><a href="%s/pypi/files/%s#sha256=%x">%[2]s</a>`,
		address, wheelName, sha256.Sum256([]byte(wheel)))

	const module = "/go/lib.test/lib/@v/"
	m.files[module+"list"], m.files[module+"v1.0.0.info"] = "v1.0.0\n", `{"Version":"v1.0.0"}`
	m.files[module+"v1.0.0.mod"] = "module lib.test/lib\n"
	m.files[module+"v1.0.0.zip"] = zipped(rig.Files{"lib.test/lib@v1.0.0/lib.go": "package lib\n"})

	crate := tarred(rig.Files{
		"lib-1.0.0/Cargo.toml": "[package]\nname = 'lib'\nversion = '1.0.0'\n", "lib-1.0.0/src/lib.rs": "",
	})
	m.files["/cargo/index/config.json"] = fmt.Sprintf(`{"dl":"%s/cargo/crates","auth-required":true}`, address)
	m.files["/cargo/crates/lib/1.0.0/download"] = crate
	m.files["/cargo/index/3/l/lib"] = fmt.Sprintf(
		`{"name":"lib","vers":"1.0.0","deps":[],"features":{},"yanked":false,"cksum":"%x"}`,
		sha256.Sum256([]byte(crate)))

	m.files["/maven/test/lib/1/lib-1.pom"] = "<project><modelVersion>4.0.0</modelVersion>" + libCoordinates +
		"<packaging>pom</packaging></project>"
	return m
}

const libCoordinates = "<groupId>test</groupId><artifactId>lib</artifactId><version>1</version>"

// tarred and zipped write to memory, which does not fail.
func tarred(files rig.Files) string {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	archive := tar.NewWriter(packer)
	for name, text := range files {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))})
		fmt.Fprint(archive, text)
	}
	_, _ = archive.Close(), packer.Close()
	return out.String()
}

func zipped(files rig.Files) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range files {
		file, _ := archive.Create(name)
		fmt.Fprint(file, text)
	}
	_ = archive.Close()
	return out.String()
}
