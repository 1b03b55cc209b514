//go:build linux

package soak

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

// These scenarios make codemode work for a run outside its script. The other tenants' scenarios,
// and the usage at the end, show whether that work stayed inside the run's limits.

// greedy runs a script as the wild tenant. It may finish or meet a limit, and nothing else.
func (u *turn) greedy(code string) error {
	reply, err := u.codemode.client(u.keys[wild]).run(u.ctx, u.script(code))
	if err == nil && !slices.Contains([]string{"done", "cpu_limit", "memory_limit", "wall_limit"}, outcome(reply)) {
		return fmt.Errorf("got %s: %.700s", outcome(reply), reply.Text())
	}
	return err
}

func (u *turn) resultsInFlight() error {
	return u.greedy(`await Promise.all(Array.from({length: 32}, () => steady.rows.text({token: TOKEN, n: 8000}).then(text => text.length)))`)
}

func (u *turn) refusedCalls() error {
	return u.greedy(pick(u.dice, []string{
		`const ids = Array(45000).fill("wrong"); await Promise.allSettled(Array.from({length: 64}, () => steady.echo({token: TOKEN, ids})))`,
		`const text = Array.from({length: 2000}, (_, i) => String.fromCharCode(0x4e00 + i * 7)).join("").repeat(40);
		await Promise.allSettled(Array.from({length: 64}, () => codemode.call("steady/absent", {text})))`,
		`await Promise.allSettled(Array.from({length: 300}, (_, i) => codemode.call("steady/" + "misspelt_".repeat(20) + i)))`,
	}))
}

func (u *turn) largeOutput() error {
	return u.greedy(`const line = "word ".repeat(2000); for (let i = 0; i < 500; i++) console.log(line); return Array(500).fill(line)`)
}

// leaveAnswerUnread asks for a large image, and hangs up a while later without having read it.
func (u *turn) leaveAnswerUnread() error {
	host := strings.TrimPrefix(u.URL, "http://")
	connection, err := net.Dial("tcp", host)
	if err != nil {
		return err
	}
	defer connection.Close()
	body := toJSON(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": "execute",
		"arguments": object{"code": `return {type: "image", mimeType: "image/png", data: "iVBORw0KGgoA" + "AAAA".repeat(1e6)}`},
		"_meta":     object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}}})
	_, err = fmt.Fprintf(connection, "POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nMcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: execute\r\n"+
		"Content-Length: %d\r\n\r\n%s", host, u.Key, len(body), body)
	pause(u.ctx, u.upTo(2*time.Second))
	return err
}
