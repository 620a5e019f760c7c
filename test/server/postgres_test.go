//go:build tools

package server

import (
	"testing"

	"temper/test/postgres"
	"temper/test/rig"
)

func TestTheServerOnPostgreSQL(t *testing.T) {
	u := newUser(t)
	database, err := postgres.Start("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Close)
	u.Env["TEMPER_DATABASE_URL"], err = database.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	u.serve().Write(rig.Files{"Dockerfile": "FROM node:22\nUSER root\n"})
	id := u.call(200, "POST /api/scan", `{"scanType": "iac"}`).Get("historyId").Str
	u.has(u.finish(u.start(`{"goal": "Fix it"}`)), "verified", "true")
	u.has(u.call(200, "GET /api/history?type=scan", ""), "entries.0.id", id)
	u.call(404, "GET /api/history/%00", "")
	u.has(u.call(200, "GET /api/metrics", ""),
		"overview.verifiedTasks", "1", "security.bySeverity.high", "1", "audit.chainIntegrity.valid", "true")
	for _, path := range []string{"/health", "/metrics", "/", "/tasks/last", "/audit", "/cost"} {
		u.call(200, "GET "+path, "")
	}
	u.Holds(u.call(200, "GET /overview", "").Raw, ": 1 verified</title>")
	u.call(200, "DELETE /api/history", "", "X-Confirm", "clear")
	u.signsOutForGood()
}
