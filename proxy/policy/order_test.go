package policy

import (
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func TestOnlyPlainReadsOverlap(t *testing.T) {
	mcp := &Server{ServerConfig: ServerConfig{Spec: downstream.Spec{Command: "server"}}}
	for names, alone := range map[string]bool{
		"get_issue listFiles read_graph search slack_list_channels API-get-user jira_get_issue web_search get_merge_request": false,
		"get_post get_workflow_run issues_get": false,
		"post_get_started send_get_request slack_run_describe get_next_id counter_get_increment fetch_claim_job":                 true,
		"create_issue get_or_create find_and_replace search_replace mark_read shuffle_list list_append query getaway 查询 _ slack": true,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := mcp.OrderOf(&catalog.Tool{Server: "my-slack", Name: name}); got.Alone != alone {
				t.Errorf("%s: %+v", name, got)
			}
		}
	}
	expect.Equal(t, mcp.OrderOf(&catalog.Tool{Name: "create_report", ReadOnly: true}), Order{})
	expect.Equal(t, mcp.OrderOf(&catalog.Tool{Name: "get_next_job", Writes: true}), Order{Alone: true})
	expect.Equal(t, mcp.OrderOf(&catalog.Tool{Name: "get_next_job", Destructive: true}), Order{Alone: true})

	write := &catalog.Tool{Name: "create_issue"}
	api := &Server{ServerConfig: ServerConfig{Spec: downstream.Spec{OpenAPI: "api.json"}}}
	expect.Equal(t, api.OrderOf(write), Order{})
	mcp.Parallel = 3
	expect.Equal(t, mcp.OrderOf(write), Order{Limit: 3})
}
