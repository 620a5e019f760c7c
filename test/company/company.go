// Package company is a company's network on loopback: a certificate authority of its own, a model's service that
// wants a client certificate, and a proxy which alone knows where that is.
package company

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/youmark/pkcs8"

	"temper/internal/sandbox/network"
)

// Host is the name of the service, which resolves nowhere.
const Host = "models.company.invalid"

// Passphrase opens a Certificate's LockedKey.
const Passphrase = "dummy-passphrase"

// A Certificate is its own authority, and is good for a server and for a client. It is in PEM files.
type Certificate struct{ File, Key, LockedKey string }

// NewCertificate returns one for Host, loopback and the addresses.
func NewCertificate(t *testing.T, addresses ...string) Certificate {
	t.Helper()
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		DNSNames: []string{Host}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = Host
	for _, address := range append(addresses, "127.0.0.1") {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(address))
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write := func(kind string) func([]byte, error) string {
		return func(der []byte, err error) string {
			file := filepath.Join(dir, kind[:1]+".pem")
			text := pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
			if err := errors.Join(err, os.WriteFile(file, text, 0o600)); err != nil {
				t.Fatal(err)
			}
			return file
		}
	}
	return Certificate{
		File:      write("CERTIFICATE")(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)),
		Key:       write("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key)),
		LockedKey: write("ENCRYPTED PRIVATE KEY")(pkcs8.MarshalPrivateKey(key, []byte(Passphrase), nil)),
	}
}

// Serve serves at https://Host until the test ends, and returns the variables that a user needs to get there.
func Serve(t *testing.T, service http.Handler) map[string]string {
	t.Helper()
	own, users := NewCertificate(t), NewCertificate(t)
	pair, err := tls.LoadX509KeyPair(own.File, own.Key)
	trusted, readErr := os.ReadFile(users.File)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(service)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert,
		ClientCAs: x509.NewCertPool(),
		// With 1.3, the refusal of a client comes after the handshake, and may be lost when the connection is reset.
		MaxVersion: tls.VersionTLS12,
	}
	server.TLS.ClientCAs.AppendCertsFromPEM(trusted)
	server.StartTLS()
	t.Cleanup(server.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != Host+":443" {
			t.Errorf("background traffic to %s", r.Host)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		onward, err := net.Dial("tcp", server.Listener.Addr().String())
		call, _, hijackErr := http.NewResponseController(w).Hijack()
		if errors.Join(err, hijackErr) == nil {
			fmt.Fprint(call, "HTTP/1.1 200 OK\r\n\r\n")
			network.Join(call, onward)
		}
	}))
	t.Cleanup(proxy.Close)
	return map[string]string{
		"HTTPS_PROXY": proxy.URL, "NODE_EXTRA_CA_CERTS": own.File, "CLAUDE_CODE_CLIENT_CERT": users.File,
		"CLAUDE_CODE_CLIENT_KEY": users.LockedKey, "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE": Passphrase,
	}
}
