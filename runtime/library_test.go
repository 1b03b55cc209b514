package runtime_test

import (
	"testing"
	"time"
)

func TestScriptsHaveTheLibraryAndTheTimeZone(t *testing.T) {
	w := newWorld(t)
	w.limits.TimeZone = time.FixedZone("+09:00", 9*60*60)
	p := w.start()
	p.run("return codemode.gunzip(Buffer.from('H4sIAAAAAAAAA8vIBACsKpPYAgAAAA==', 'base64')).toString()").is("hi")
	p.run(`return codemode.diff('a\n', 'b\n')`).says("-a\n+b")
	p.run("return [new Date(0).getHours(), new Date(0).toLocaleTimeString('de')]").is(`[9,"09:00:00"]`)
}

func TestAServerKeepsANameOfTheLibrary(t *testing.T) {
	w := newWorld(t)
	w.config.Servers = append(w.config.Servers, w.server("CSV"), w.server("Buffer"), w.server("Intl"))
	w.start().run("return [await CSV.echo({n: 1}), await Buffer.echo(), await Intl.echo(), " +
		"crypto.createHash('md5').update('abc').digest('hex').slice(0, 4), (1e3).toLocaleString('de')]").is(`[{"n":1},{},{},"9001","1.000"]`)
}
