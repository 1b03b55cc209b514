package proxy

import (
	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// links remembers the latest resources that an owner's results named.
type links struct{ named recent[string, bool] }

func isLink(block downstream.Block) bool {
	return block.Type == "resource_link" || block.Type == "resource"
}

func (l *links) note(server string, result *downstream.Result) {
	for _, block := range result.Blocks {
		if !isLink(block) {
			continue
		}
		l.named.put(policy.Hash(server, gjson.GetBytes(block.Raw, "uri").Str+gjson.GetBytes(block.Raw, "resource.uri").Str), true)
	}
}

func (l *links) has(server, uri string) bool {
	_, found := l.named.get(policy.Hash(server, uri))
	return found
}
