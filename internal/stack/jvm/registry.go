package jvm

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// ecosystem returns what a sandbox must know of Maven and Gradle.
func ecosystem() registry.Ecosystem {
	return registry.Ecosystem{
		Hosts: []string{
			"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
		},
		Caches:        []string{".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper"},
		Toolchains:    []string{".sdkman"},
		PathVariables: []string{"JAVA_HOME", "MAVEN_HOME", "ANDROID_HOME"},
		Translate:     translate,
	}
}

// systemProperties are those that Java takes from -D options.
type systemProperties map[string]string

func translate(s *registry.Settings) {
	if s.Gateway != "" && !s.Offline {
		// Java reads none of the usual variables, and this one reaches every virtual machine.
		s.Options["JAVA_TOOL_OPTIONS"] = proxyProperties(s.Gateway, "").options()
	}
	flags, own := splitOptions(s.Env["MAVEN_OPTS"])
	inside := own.inside(s, "maven")
	if !strings.ContainsAny(s.Home, " \t") {
		inside["user.home"] = s.Home // Java would look it up in /etc/passwd.
	}
	s.Variables["MAVEN_OPTS"] = strings.TrimSpace(flags + " " + inside.options())
	maven(s)
	s.Variables["GRADLE_OPTS"] = gradle(s).options()
}

// safeFlag matches the options of a virtual machine that size it or open its modules.
var safeFlag = lazy.Regexp(`^(-X(m[xsn]|ss|share:|X:[+-]?\w+(=[\w.]+)?$)|` +
	`--(add|enable)-|-(ea|da|server)$|[\w.]+/[\w.]+=)`)

// splitOptions returns the safe flags of a virtual machine's options, and all of its properties.
func splitOptions(options string) (string, systemProperties) {
	var flags []string
	own := systemProperties{}
	for option := range strings.FieldsSeq(options) {
		if property, found := strings.CutPrefix(option, "-D"); found {
			key, value, valued := strings.Cut(property, "=")
			own[key] = value
			if !valued {
				own[key] = "true"
			}
		} else if safeFlag().MatchString(option) {
			flags = append(flags, option)
		}
	}
	return strings.Join(flags, " "), own
}

// inside returns the properties that a tool gets in the sandbox: the allowed ones, its proxy and whom it trusts.
func (own systemProperties) inside(s *registry.Settings, tool string) systemProperties {
	keys := registry.Keys{"*": registry.Flag}.With(registry.Plain,
		"{file,sun.jnu}.encoding", "user.{language,country,timezone}", "https.protocols", "jdk.tls.client.protocols",
		"org.slf4j.simpleLogger.*", "maven.{wagon.http*,artifact.threads}", "aether.*.{*Timeout,threads}",
		"org.gradle.internal.{http,repository}.*")
	kept := systemProperties{}
	for key, value := range own {
		value = keys.Apply(value, key)
		if value != "" {
			kept[key] = value
		}
	}
	for _, scheme := range []string{"http", "https"} {
		if host := own[scheme+".proxyHost"]; host != "" {
			address := proxyAddress(host, cmp.Or(own[scheme+".proxyPort"], "80"),
				own[scheme+".proxyUser"], own[scheme+".proxyPassword"])
			maps.Copy(kept, proxyProperties(s.Proxy(address), own["http.nonProxyHosts"]))
		}
	}
	if store := own.trustStore(s); store != nil {
		s.Extras[tool+".jks"] = store
		kept["javax.net.ssl.trustStore"] = filepath.Join(s.Dir, tool+".jks")
	}
	return kept
}

func (own systemProperties) options() string {
	var options []string
	for _, key := range slices.Sorted(maps.Keys(own)) {
		options = append(options, "-D"+key+"="+own[key])
	}
	return strings.Join(options, " ")
}

func proxyAddress(host, port, name, password string) string {
	address := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if name != "" {
		address.User = url.UserPassword(name, password)
	}
	return address.String()
}

// proxyProperties lead Java to a proxy of the gateway's, but for loopback and the hosts in direct.
func proxyProperties(proxy, direct string) systemProperties {
	host, port, err := net.SplitHostPort(strings.TrimPrefix(proxy, "http://"))
	if err != nil {
		return nil
	}
	kept := systemProperties{
		"http.proxyHost": host, "http.proxyPort": port, "https.proxyHost": host, "https.proxyPort": port,
	}
	if direct != "" {
		// Without the property, Java leaves out loopback by itself.
		kept["http.nonProxyHosts"] = direct + "|" + loopbackHosts
	}
	return kept
}

const loopbackHosts = "localhost|127.*"

// trustStore tells the gateway whom the tool trusts. It returns a store with those and the gateway, or nil if the
// virtual machine's own will do.
func (own systemProperties) trustStore(s *registry.Settings) []byte {
	named := own["javax.net.ssl.trustStore"]
	const usual = "lib/security/cacerts"
	paths := append([]string{named, filepath.Join(s.Env["JAVA_HOME"], usual)}, s.Installed("java", usual)...)
	trusted := func() []byte {
		for _, path := range paths {
			if found := readStore(registry.Read(path), own["javax.net.ssl.trustStorePassword"]); found != nil {
				return found
			}
		}
		return s.SystemCertificates()
	}
	s.Authorities = append(s.Authorities, trusted)
	if s.Authority == nil && named == "" {
		return nil
	}
	store := keystore.New()
	for block, rest := pem.Decode(append(trusted(), s.Authority...)); block != nil; block, rest = pem.Decode(rest) {
		entry := keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: block.Bytes}}
		_ = store.SetTrustedCertificateEntry(fmt.Sprint(len(rest)), entry) // Only an empty entry is refused.
	}
	var out bytes.Buffer
	_ = store.Store(&out, []byte(usualPassword)) // A buffer takes all.
	return out.Bytes()
}

// usualPassword is that of the trust store that comes with Java.
const usualPassword = "changeit"

// readStore returns the trusted certificates of a JKS or PKCS #12 store, as PEM.
func readStore(data []byte, password string) (trusted []byte) {
	add := func(der []byte) {
		trusted = append(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	password = cmp.Or(password, usualPassword)
	if store := keystore.New(); store.Load(bytes.NewReader(data), []byte(password)) == nil {
		for _, alias := range store.Aliases() {
			if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
				add(entry.Certificate.Content)
			}
		}
		return trusted
	}
	var certificates []*x509.Certificate
	for _, password := range []string{"", password} {
		if found, err := pkcs12.DecodeTrustStore(data, password); err == nil {
			certificates = found
		}
	}
	for _, certificate := range certificates {
		add(certificate.Raw)
	}
	return trusted
}

var (
	// mirrorKey matches the names of repositories' addresses. A report's is none.
	mirrorKey = lazy.Regexp(`(?i)(repo(r[^t].*|[^r].*)?|(mirror|maven|nexus|artifactory).*)ur[il]$`)
	// mirrorAddress leaves out those of JDBC, which have passwords in places of their own.
	mirrorAddress = lazy.Regexp(`^[\w+]+://`)
)

// buildProperty returns the value that the sandbox gets for one of the properties that a user gives all builds.
func buildProperty(s *registry.Settings, key, value string) string {
	if mirrorKey().MatchString(key) && mirrorAddress().MatchString(value) {
		return s.Mirror(value)
	}
	return registry.Keys{"*": registry.Flag}.With(registry.Plain,
		"maven.compiler.*", "project.{build,reporting}.*Encoding", "kotlin.compiler.execution.strategy",
		"org.gradle.{java.home,java.installations.*,workers.max,console,warning.mode,logging.level,priority}",
		"org.gradle.{daemon.idletimeout,configuration-cache.*,dependency.verification}").Apply(value, key)
}
