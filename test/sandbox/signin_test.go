//go:build tools

package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"golang.org/x/net/http/httpproxy"

	"temper/internal/proc"
	"temper/internal/sandbox/gateway"
	"temper/test/rig"
)

// impersonate gives the user a proxy on loopback, behind which every host is a server of the test's
// that grants this token.
func (u *user) impersonate(token string) {
	u.t.Helper()
	certificate := selfSigned(u.t, "platform.claude.com", "api.anthropic.com")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, token)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Host = server.Listener.Addr().String()
		gateway.NewGate(gateway.Rules{Hosts: []string{r.URL.Host}}).Proxy(httpproxy.Config{}).ServeHTTP(w, r)
	}))
	u.t.Cleanup(server.Close)
	u.t.Cleanup(proxy.Close)
	u.Write(rig.Files{
		u.InHome("ca.pem"): string(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
	})
	u.Env = u.Env.With(proc.Env{"HTTPS_PROXY": proxy.URL, "NODE_EXTRA_CA_CERTS": u.InHome("ca.pem")})
}

func selfSigned(t *testing.T, hosts ...string) tls.Certificate {
	t.Helper()
	private, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		DNSNames: hosts, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true,
		BasicConstraintsValid: true,
	}
	template.Subject.CommonName = hosts[0]
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err := errors.Join(keyErr, err); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
}
