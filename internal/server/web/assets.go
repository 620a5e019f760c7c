package web

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
)

// assetFolder returns the address under which pages name their styles and scripts. It differs once any of those does,
// so a browser can keep them.
func assetFolder() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // The pattern is well formed.
	for _, name := range names {
		text, _ := files.ReadFile(name) // It is embedded.
		sum.Write(text)
	}
	return fmt.Sprintf("/assets/%.6x", sum.Sum(nil))
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}
