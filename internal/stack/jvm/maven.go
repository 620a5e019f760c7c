package jvm

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// mavenSettings is all of settings.xml that is read. Servers are never written, and Proxies are replaced.
type mavenSettings struct {
	XMLName        xml.Name       `xml:"settings"`
	Offline        string         `xml:"offline,omitempty"`
	PluginGroups   []string       `xml:"pluginGroups>pluginGroup"`
	Servers        []mavenServer  `xml:"servers>server"`
	Proxies        []mavenProxy   `xml:"proxies>proxy"`
	Mirrors        []repository   `xml:"mirrors>mirror"`
	Profiles       []mavenProfile `xml:"profiles>profile"`
	ActiveProfiles []string       `xml:"activeProfiles>activeProfile"`
}

type mavenServer struct {
	ID       string `xml:"id"`
	Username string `xml:"username"`
	Password string `xml:"password"`
	Headers  []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	} `xml:"configuration>httpHeaders>property"`
}

type mavenProxy struct {
	ID       string `xml:"id"`
	Active   string `xml:"active,omitempty"`
	Protocol string `xml:"protocol"`
	Host     string `xml:"host"`
	Port     string `xml:"port"`
	Username string `xml:"username,omitempty"`
	Password string `xml:"password,omitempty"`
	Direct   string `xml:"nonProxyHosts"`
}

// A repository is also a mirror of others.
type repository struct {
	ID        string  `xml:"id"`
	URL       string  `xml:"url"`
	Layout    string  `xml:"layout,omitempty"`
	MirrorOf  string  `xml:"mirrorOf,omitempty"`
	Blocked   string  `xml:"blocked,omitempty"`
	Releases  *policy `xml:"releases"`
	Snapshots *policy `xml:"snapshots"`
}

type policy struct {
	Enabled  string `xml:"enabled,omitempty"`
	Update   string `xml:"updatePolicy,omitempty"`
	Checksum string `xml:"checksumPolicy,omitempty"`
}

type mavenProfile struct {
	ID         string `xml:"id"`
	Activation *struct {
		ByDefault string `xml:"activeByDefault,omitempty"`
		JDK       string `xml:"jdk,omitempty"`
		OS        *group `xml:"os"`
		Property  *group `xml:"property"`
		File      *group `xml:"file"`
	} `xml:"activation"`
	Properties         group        `xml:"properties"`
	Repositories       []repository `xml:"repositories>repository"`
	PluginRepositories []repository `xml:"pluginRepositories>pluginRepository"`
}

type group struct {
	Elements []element `xml:",any"`
}

type element struct {
	XMLName xml.Name
	Value   string `xml:",chardata"`
}

func (g *group) each(visit func(name, value string) string) {
	if g == nil {
		return
	}
	var kept []element
	for _, e := range g.Elements {
		if value := visit(e.XMLName.Local, strings.TrimSpace(e.Value)); value != "" {
			kept = append(kept, element{xml.Name{Local: e.XMLName.Local}, value})
		}
	}
	g.Elements = kept
}

// mavenFiles translates settings files, and gathers what a server in one may say of a repository in another.
type mavenFiles struct {
	*registry.Settings
	repositories []repository
	servers      map[string]mavenServer
	hasProxy     bool
}

func maven(s *registry.Settings) {
	const name, global = ".m2/settings.xml", "conf/settings.xml"
	m := &mavenFiles{Settings: s, servers: map[string]mavenServer{}}
	s.Cover(m.translate, slices.Concat(registry.Glob(s.InHome(".sdkman/candidates/maven/*/"+global)),
		s.Installed("mvn", global), []string{filepath.Join(s.Env["MAVEN_HOME"], global), "/etc/maven/settings.xml"})...)
	s.File(name, m.translate, s.InHome(name))
	if s.Files[name] == nil && s.Gateway != "" {
		s.Files[name], _ = m.translate([]byte("<settings/>")) // That parses.
	}
	for _, r := range m.repositories {
		s.Login(r.URL, m.login(m.servers[r.ID]))
	}
	s.Withhold("/etc/mavenrc", "/usr/local/etc/mavenrc")
	s.Pass(s.Mirror, "MVNW_REPOURL")
	s.Login(s.Env["MVNW_REPOURL"], registry.Basic(s.Env["MVNW_USERNAME"], s.Env["MVNW_PASSWORD"]))
	s.Borrow(".m2/repository", s.InHome(".m2/repository"))
	s.Borrow(".m2/wrapper", s.InHome(".m2/wrapper"))
	if s.Offline {
		// Nothing can be downloaded, so nothing is lost by this being read-only.
		s.Lend(s.InHome(".m2/repository"), filepath.Join(s.Home, ".m2", "repository"))
	}
}

func parseXML[T mavenSettings | mavenSecurity](text []byte) (parsed T, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader, decoder.Entity = charset.NewReaderLabel, xml.HTMLEntity
	err = decoder.Decode(&parsed)
	return parsed, err
}

func (m *mavenFiles) translate(text []byte) ([]byte, error) {
	file, err := parseXML[mavenSettings](text)
	if err != nil {
		return nil, err
	}
	for _, server := range file.Servers {
		m.servers[m.expand(server.ID, nil)] = server
	}
	file.Servers, file.Proxies = nil, m.proxies(file.Proxies)
	m.clean(file.Mirrors, nil)
	for i := range file.Profiles {
		profile, properties := &file.Profiles[i], map[string]string{}
		profile.Properties.each(func(name, value string) string {
			properties[name] = m.expand(value, properties)
			return buildProperty(m.Settings, name, properties[name])
		})
		if when := profile.Activation; when != nil {
			for _, conditions := range []*group{when.OS, when.Property, when.File} {
				conditions.each(func(_, value string) string { return registry.Plain(value) })
			}
		}
		m.clean(profile.Repositories, properties)
		m.clean(profile.PluginRepositories, properties)
	}
	return xml.MarshalIndent(file, "", "  ")
}

var mavenReference = lazy.Regexp(`\$\{([^}]+)\}`)

func (m *mavenFiles) expand(value string, properties map[string]string) string {
	return mavenReference().ReplaceAllStringFunc(strings.TrimSpace(value), func(match string) string {
		name := match[2 : len(match)-1]
		if variable, found := strings.CutPrefix(name, "env."); found {
			return cmp.Or(m.Env[variable], match)
		}
		return cmp.Or(properties[name], m.Env[name], match)
	})
}

func (m *mavenFiles) clean(repositories []repository, properties map[string]string) {
	for i, r := range repositories {
		address := m.expand(r.URL, properties)
		if strings.TrimSpace(r.Blocked) == "true" {
			repositories[i].URL = registry.Plain(strings.TrimSpace(r.URL))
			continue
		}
		repositories[i].URL = m.Mirror(address)
		m.repositories = append(m.repositories, repository{ID: m.expand(r.ID, nil), URL: address})
	}
}

// proxies returns the gateway's proxy in place of the user's first active one, or of none if Maven must use it.
func (m *mavenFiles) proxies(own []mavenProxy) []mavenProxy {
	address, direct := m.Gateway, ""
	if i := slices.IndexFunc(own, func(p mavenProxy) bool { return m.expand(p.Active, nil) != "false" }); i >= 0 {
		p := own[i]
		address = m.Proxy(proxyAddress(m.expand(p.Host, nil), cmp.Or(m.expand(p.Port, nil), "8080"),
			m.expand(p.Username, nil), m.password(p.Password)))
		direct, m.hasProxy = strings.TrimSpace(p.Direct), true
	} else if m.hasProxy {
		return nil // It would take the place of the one in the system's file.
	}
	inside := proxyProperties(address, direct)
	if inside == nil {
		return nil
	}
	var proxies []mavenProxy
	for _, scheme := range []string{"http", "https"} {
		proxies = append(proxies, mavenProxy{
			ID: "temper-" + scheme, Protocol: scheme, Host: inside["http.proxyHost"], Port: inside["http.proxyPort"],
			Direct: cmp.Or(inside["http.nonProxyHosts"], loopbackHosts),
		})
	}
	return proxies
}

func (m *mavenFiles) login(server mavenServer) registry.Login {
	header := http.Header{}
	maps.Copy(header, registry.Basic(m.expand(server.Username, nil), m.password(server.Password)).Header)
	for _, h := range server.Headers {
		header.Set(strings.TrimSpace(h.Name), m.expand(h.Value, nil))
	}
	return registry.Login{Header: header}
}

type mavenSecurity struct {
	Master string `xml:"master"`
}

// password returns a password in the clear, also one that mvn --encrypt-password made.
func (m *mavenFiles) password(stored string) string {
	stored = m.expand(stored, nil)
	security, err := parseXML[mavenSecurity](m.ReadSecret(m.InHome(".m2/settings-security.xml")))
	if err != nil {
		return stored
	}
	return decrypt(stored, decrypt(security.Master, "settings.security"))
}

var encrypted = lazy.Regexp(`\{([A-Za-z0-9+/=]+)\}`)

// decrypt undoes Maven 3's encryption, and returns any other text as it is. In braces and Base64 are eight bytes of
// salt, the length of the filler at the end, and AES-CBC whose key and IV are the SHA-256 of password and salt.
func decrypt(text, password string) string {
	const saltSize = 8
	match := encrypted().FindStringSubmatch(text)
	if match == nil {
		return text
	}
	data, err := base64.StdEncoding.DecodeString(match[1])
	if err != nil || len(data) <= saltSize {
		return text
	}
	size := len(data) - saltSize - 1 - int(data[saltSize])
	if size <= 0 || size%aes.BlockSize != 0 {
		return text
	}
	sum := sha256.Sum256(append([]byte(password), data[:saltSize]...))
	block, _ := aes.NewCipher(sum[:aes.BlockSize]) // The size is right.
	plain := make([]byte, size)
	cipher.NewCBCDecrypter(block, sum[aes.BlockSize:]).CryptBlocks(plain, data[saltSize+1:][:size])
	if padding := int(plain[size-1]); padding <= aes.BlockSize {
		return string(plain[:size-padding])
	}
	return text
}
