// This stands in for a release of Temper that goes wrong in the ways that the file /opt/faults names.
package main

import (
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	_ "modernc.org/sqlite"
)

func main() {
	faults, _ := os.ReadFile("/opt/faults")
	has := func(fault string) bool { return strings.Contains(string(faults), fault) }
	if os.Args[1] == "--version" {
		if !has("foreign") {
			fmt.Println("temper version faulty")
		}
		return
	}
	if has("migrates") {
		db, err := sql.Open("sqlite", os.Getenv("TEMPER_HOME")+"/temper.db")
		if err == nil {
			_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true);
				DELETE FROM jobs`)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	port := os.Getenv("PORT")
	if has("exits") || has("late") && port == "4600" {
		log.Fatal("the faulty release gives up")
	}
	log.Print("the faulty release listens on ", port)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+port, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":%q}`, map[bool]string{true: "sick", false: "ok"}[has("sick")])
	})))
}
