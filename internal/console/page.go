package console

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"hash/crc64"
	"net/http"
	"strings"
	"time"
)

//go:embed web/index.html web/assets
var web embed.FS

// servePage serves the page and its assets, which hold no data and so need no sign-in.
func servePage(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	content, err := web.ReadFile("web/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", etagOf(content))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

func etagOf(content []byte) string {
	return fmt.Sprintf(`"%x"`, crc64.Checksum(content, crc64.MakeTable(crc64.ECMA)))
}
