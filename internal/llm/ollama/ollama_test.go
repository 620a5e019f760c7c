package ollama

import "testing"

func TestWithScheme(t *testing.T) {
	for given, want := range map[string]string{
		"box": "http://box:11434/", "box:1": "http://box:1/", ":1": "http://127.0.0.1:1/",
		"0.0.0.0": "http://127.0.0.1:11434/",
		"::1":     "http://[::1]:11434/", "[::]:1": "http://127.0.0.1:1/", "box/ollama": "http://box:11434/ollama",
		"https://box": "https://box",
	} {
		if got := withScheme(given); got != want {
			t.Errorf("%s is %s", given, got)
		}
	}
}
