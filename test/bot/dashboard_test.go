package bot

import (
	"io"
	"net/http"
	"testing"
)

func TestTheAppsTasksAreShownBehindTheKey(t *testing.T) {
	w := serving(t, fix, nil)
	w.dev.Label(w.dev.OpenIssue("Make the answer right", ""), "temper:solve")
	w.settle()
	for _, path := range []string{"/", "/api/runs"} {
		w.Holds(w.get(path, ""), "401", "!Make the answer right")
		w.Holds(w.get(path, w.Sh(`cat "$TEMPER_HOME/server.key"`)), "200", "Make the answer right")
	}
	w.Holds(w.server.Log(), "temper serve credentials", "!ticket", "!temper_")
}

// get returns the status and the body of one of the server's pages.
func (w *world) get(path, key string) string {
	w.t.Helper()
	request, _ := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.server.URL+path, nil)
	request.Header.Set("X-API-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status + string(text)
}
