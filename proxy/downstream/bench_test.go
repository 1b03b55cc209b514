package downstream_test

import (
	"encoding/json"
	"strings"
	"testing"

	"codemode/proxy/downstream"
)

func BenchmarkParseResult(b *testing.B) {
	row := `{"id": 17, "state": "open", "title": "Row 17: the export stops halfway", "owner": {"login": "user17"}}, `
	for name, unit := range map[string]string{"json": row, "prose": "The export stops halfway, and nobody knows why it does.\n", "cyrillic": "Экспорт останавливается на полпути.\n"} {
		text, _ := json.Marshal(strings.Repeat(unit, 1e6/len(unit)))
		raw := []byte(`{"content":[{"type":"text","text":` + string(text) + `}]}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				if _, err := downstream.ParseResult(raw); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
