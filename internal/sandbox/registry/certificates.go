package registry

import (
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
		if text := own(); text != nil {
			s.Variables[name] = s.bundle(text)
		} else {
			s.Variables[name] = s.bundle(s.SystemCertificates())
		}
	}
}

// Certificates is the rule for the path of a file of trusted certificates, or for such a file's text.
// The tool gets the path of a new file with those, and with the gateway's.
func (s *Settings) Certificates(value string) string {
	text := s.PEM(value)
	if text == nil {
		return ""
	}
	s.Authorities = append(s.Authorities, func() []byte { return text })
	return s.bundle(text)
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

// bundle keeps only certificates, since such a file may hold a private key too.
func (s *Settings) bundle(text []byte) string {
	name := fmt.Sprintf("%.6x.pem", sha256.Sum256(text))
	if _, made := s.Extras[name]; !made {
		var kept []byte
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if strings.HasSuffix(block.Type, "CERTIFICATE") {
				kept = append(kept, pem.EncodeToMemory(block)...)
			}
		}
		s.Extras[name] = append(kept, s.Authority...)
	}
	return filepath.Join(s.Dir, name)
}
