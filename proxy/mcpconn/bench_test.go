package mcpconn

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// The server runs in this process, except on stdio. "bare" is net/http alone against the same
// server, with nothing parsed: the floor for "json".
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{100, 1_000_000, 25_000_000} {
		args := fmt.Sprintf(`{"size":%d}`, size)
		b.Run(fmt.Sprintf("bytes=%d/bare", size), func(b *testing.B) {
			address := fakeOn(b, "json", "").URL
			measure(b, func() error {
				resp, err := http.Post(address, "application/json",
					strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"text","arguments":`+args+`}}`))
				if err != nil {
					return err
				}
				defer resp.Body.Close()
				_, err = io.ReadFull(resp.Body, make([]byte, resp.ContentLength))
				return err
			})
		})
		for _, transport := range transports() {
			b.Run(fmt.Sprintf("bytes=%d/%s", size, transport), func(b *testing.B) {
				c := dial(b, fakeOn(b, transport, ""), downstream.Host{})
				measure(b, func() error {
					_, err := c.Call(b.Context(), downstream.Call{Tool: "text", Args: []byte(args)})
					return err
				})
			})
		}
	}
}

func measure(b *testing.B, step func() error) {
	b.ReportAllocs()
	err := step()
	for err == nil && b.Loop() {
		err = step()
	}
	expect.NoError(b, err)
}
