package app

import (
	"testing"

	"codemode/internal/testkit/expect"
)

func TestAPlaceHoldsNoCredential(t *testing.T) {
	for setting, want := range map[string]string{
		"--dsn=postgres://ann:secret@db.test:5432/shop?sslmode=require": "db.test:5432/shop",
		"https://api.test/secret/mcp":                                   "api.test",
		"wss://api.test/secret":                                         "api.test",
		"sqlserver://db.test;user=sa;password=secret":                   "",
		"db2://db.test:50000/shop:password=secret;":                     "",
		"postgres://ann:12/secret@db.test/shop":                         "",
		"postgres://ann:1234#5@db.test/shop":                            "",
	} {
		expect.Equal(t, placeIn(setting), want)
	}
}
