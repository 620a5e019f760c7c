//go:build tools

package cluster

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"temper/test/company"
	"temper/test/rig"
)

const database = "TEMPER_DATABASE_URL"

func (c *cluster) demandTLS() {
	c.t.Helper()
	c.certificate = company.NewCertificate(c.t, hubAddress)
	if err := c.database.DemandTLS(c.certificate.File, c.certificate.Key); err != nil {
		c.t.Fatal(err)
	}
}

// startPooler puts a PgBouncer on a machine's loopback, with TLS on both of its sides.
// In transaction mode it has fewer sessions than a worker has connections.
func (c *cluster) startPooler(m *machine) {
	c.t.Helper()
	m.Write(rig.Files{
		m.InHome("users"): `"temper" ""` + "\n",
		m.InHome("pgbouncer.ini"): fmt.Sprintf(`[databases]
* = host=%s
[pgbouncer]
listen_addr = 127.0.0.1
unix_socket_dir =
auth_type = trust
auth_file = %s
pool_mode = %[5]s
default_pool_size = %[6]d
server_login_retry = 1
client_tls_sslmode = require
client_tls_cert_file = %[3]s
client_tls_key_file = %[4]s
server_tls_sslmode = verify-ca
server_tls_ca_file = %[3]s
`, hubAddress, m.InHome("users"), c.certificate.File, c.certificate.Key, c.poolMode,
			map[string]int{"transaction": 4, "session": 20}[c.poolMode]),
	})
	unpacked := rig.Tool(c.t, "pgbouncer", "usr")
	libraries, _ := filepath.Glob(unpacked + "/lib/*-linux-gnu") // The pattern is well formed.
	// PgBouncer refuses to be root. In a user namespace it is nobody, and can still read what root can.
	pooler := rig.Start(c.t, m.Program("/usr/bin/env", "LD_LIBRARY_PATH="+strings.Join(libraries, ":"),
		"unshare", "--map-user=65534", "--map-group=65534", unpacked+"/sbin/pgbouncer", m.InHome("pgbouncer.ini")))
	pooler.Until("PgBouncer listens", func() bool { return strings.Contains(pooler.Log(), "process up") })
	address, err := url.Parse(m.Env[database])
	if err != nil {
		c.t.Fatal(err)
	}
	address.Host, address.RawQuery = "127.0.0.1:6432", "sslmode=verify-full&sslrootcert="+c.certificate.File
	m.Env[database] = address.String()
}

func TestADatabaseOverTLS(t *testing.T) {
	c := newCluster(t)
	c.demandTLS()
	c.Env[database] += "?sslmode=verify-full"
	if refused := c.Temper("list"); refused.Exit == 0 || !strings.Contains(refused.Stderr, "TLS") ||
		!strings.Contains(refused.Stderr, "sslrootcert=FILE") {
		t.Error(refused)
	}
	c.Env[database] += "&sslrootcert=" + c.certificate.File
	c.poolMode = "session" // The user's connection is direct, and the worker's is not.
	c.join().work()
	args := append([]string{"run", "work"}, queued("touch work", "test -e work")...)
	if outcome := c.Temper(args...); outcome.Exit != 0 {
		t.Error(outcome)
	}
}
