package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"strings"
)

// SystemCertificates returns the authorities that the system trusts, as PEM.
func (s *Settings) SystemCertificates() []byte {
	for _, path := range []string{
		s.Env["SSL_CERT_FILE"], "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if text := Read(path); text != nil {
			return text
		}
	}
	return nil
}

// Trust has tools trust the gateway, if they must, through variables that each name a file of certificates.
func (s *Settings) Trust(names ...string) {
	for _, name := range names {
		own := func() []byte { return Read(s.Env[name]) }
		s.Authorities = append(s.Authorities, own)
		if s.Authority == nil {
			continue
		}
		s.Variables[name] = s.bundle(s.Env[name], own)
		if s.Variables[name] == "" {
			s.Variables[name] = s.bundle("the system's", s.SystemCertificates)
		}
	}
}

// Certificates is the rule for the path of a file of trusted certificates, or for such a file's text.
// The tool gets the path of a new file with those, and with the gateway's.
func (s *Settings) Certificates(value string) string {
	read := func() []byte { return s.PEM(value) }
	s.Authorities = append(s.Authorities, read)
	return s.bundle(value, read)
}

// PEM returns what a setting holds that is either PEM text or the path of some.
func (s *Settings) PEM(value string) []byte {
	if strings.Contains(value, "-----BEGIN") {
		return []byte(strings.ReplaceAll(value, `\n`, "\n") + "\n")
	}
	if name, found := strings.CutPrefix(value, "~/"); found {
		value = s.InHome(name)
	}
	if text := Read(value); text != nil {
		return append(text, '\n')
	}
	return nil
}

// Key is PEM for a private key.
func (s *Settings) Key(value string) []byte {
	s.Withhold(value)
	return s.PEM(value)
}

// bundle returns the path inside of a file with a source's certificates and the gateway's, or "" if it has none.
func (s *Settings) bundle(source string, read func() []byte) string {
	name := fmt.Sprintf("%.6x.pem", sha256.Sum256([]byte(source)))
	if _, made := s.Extras[name]; !made {
		text := read()
		if !bytes.Contains(text, []byte("CERTIFICATE-----")) {
			return ""
		}
		// Decoding all of a system's certificates takes milliseconds, so it is done only to leave out a key.
		if bytes.Contains(text, []byte("KEY-----")) {
			text = withoutKeys(text)
		}
		s.Extras[name] = append(append(text, '\n'), s.Authority...)
	}
	return filepath.Join(s.Dir, name)
}

func withoutKeys(text []byte) (kept []byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, "CERTIFICATE") {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return kept
}
