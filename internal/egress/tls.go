package egress

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"strings"

	"github.com/youmark/pkcs8"

	"temper/internal/proc"
	"temper/internal/task"
)

const (
	clientCertificate = "CLAUDE_CODE_CLIENT_CERT"
	clientKey         = "CLAUDE_CODE_CLIENT_KEY"
	passphrase        = "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"
)

func tlsConfig(env proc.Env) *tls.Config {
	config := &tls.Config{}
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE", "AWS_CA_BUNDLE"} {
		// Node.js too goes on without a file that it cannot read. Where that matters, TLSFailure says so.
		certificates, err := os.ReadFile(env[name])
		if err != nil {
			continue
		}
		if config.RootCAs == nil {
			system, _ := x509.SystemCertPool() // A system may have none.
			config.RootCAs = cmp.Or(system, x509.NewCertPool())
		}
		config.RootCAs.AppendCertsFromPEM(certificates)
	}
	if env[clientCertificate] != "" {
		// It is read for each connection, as such certificates are often short-lived.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			certificate, err := readClientCertificate(env)
			if err != nil {
				return nil, &task.Problem{
					Cause: "the client certificate for TLS cannot be used: " + err.Error(),
					Try:   "check " + clientCertificate + ", " + clientKey + " and " + passphrase,
				}
			}
			return &certificate, nil
		}
	}
	return config
}

func readClientCertificate(env proc.Env) (tls.Certificate, error) {
	certificate, err := os.ReadFile(env[clientCertificate])
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := os.ReadFile(cmp.Or(env[clientKey], env[clientCertificate]))
	if err != nil {
		return tls.Certificate{}, err
	}
	if block, _ := pem.Decode(key); block != nil && block.Type == "ENCRYPTED PRIVATE KEY" {
		opened, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(env[passphrase]))
		if err != nil {
			return tls.Certificate{}, err
		}
		plain, err := x509.MarshalPKCS8PrivateKey(opened)
		if err != nil {
			return tls.Certificate{}, err
		}
		key = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain})
	}
	return tls.X509KeyPair(certificate, key)
}

// TLSFailure returns, with its remedy, an error that is one of TLS and would come again. For any other it returns nil.
func TLSFailure(err error) *task.Problem {
	if distrust, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		problem := &task.Problem{
			Cause: "TLS failed, as the server's certificate is not trusted: " + distrust.Err.Error(),
		}
		if errors.As(err, new(x509.UnknownAuthorityError)) {
			problem.Try = "name a readable PEM file with your company's certificate authority in NODE_EXTRA_CA_CERTS"
		}
		return problem
	}
	// Go has no exported type for an alert that the server has sent.
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		said := strings.TrimPrefix(alert.Err.Error(), "tls: ")
		if strings.Contains(said, "certificate") || said == "handshake failure" {
			return &task.Problem{
				Cause: "TLS failed, as the server refused the connection: " + said,
				Try:   "name the client certificate that it wants in " + clientCertificate + " and " + clientKey,
			}
		}
	}
	return nil
}
