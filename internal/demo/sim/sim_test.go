package sim

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
)

type user struct {
	*testing.T
	dir string
}

// call opens the world anew, as a process of its own would.
func (u user) call(id, args string) string {
	u.Helper()
	world, err := Open(u.dir)
	if err != nil {
		u.Fatal(err)
	}
	name, tool, _ := strings.Cut(id, "/")
	servers := world.Servers()
	c, _ := client.NewInProcessClient(servers[slices.IndexFunc(servers, func(s Server) bool { return s.Name == name })].MCP())
	defer c.Close()
	if _, err := c.Initialize(u.Context(), mcp.InitializeRequest{}); err != nil {
		u.Fatal(err)
	}
	result, err := c.CallTool(u.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}})
	if err != nil {
		u.Fatal(err)
	}
	return fmt.Sprintf("error=%t %s", result.IsError, mcp.GetTextFromContent(result.Content[0]))
}

func (u user) expect(steps [][3]string) {
	u.Helper()
	for _, step := range steps {
		if got := u.call(step[0], step[1]); !strings.Contains(got, step[2]) {
			u.Fatalf("%s(%s) = %s, want %s", step[0], step[1], got, step[2])
		}
	}
}

func TestABuildSeesOnlyWhatWasPushed(t *testing.T) {
	build := func(number int, outcome string) [][3]string {
		args := fmt.Sprintf(`{"job":"two_jar_java17","branch":"develop","build":%d}`, number)
		return [][3]string{
			{"jenkins_mcp/trigger_build", args, fmt.Sprint(number)},
			{"jenkins_mcp/get_build_status", args, "RUNNING"},
			{"jenkins_mcp/get_build_status", args, "RUNNING"},
			{"jenkins_mcp/get_build_status", args, outcome},
		}
	}
	user{t, t.TempDir()}.expect(slices.Concat([][3]string{
		{"codex_mcp/start_task", `{"prompt":"fix 731"}`, "error=true ticket_not_gathered"},
		{"filesystem_mcp/write_file", `{"path":"tickets/731/ticket.json","content":"{}"}`, `"size":2`},
		{"codex_mcp/start_task", `{"prompt":"fix 731"}`, "task-1"},
		{"codex_mcp/get_task_result", `{"task":"task-1"}`, "still running"},
		{"codex_mcp/wait_task", `{"task":"task-1"}`, "done"},
		{"git_mcp/commit", `{"message":"fix"}`, "nothing to commit"},
		{"git_mcp/stage_files", `{"paths":["src"]}`, `{"staged":["src/SessionCache.java"]}`},
		{"git_mcp/commit", `{"message":"fix"}`, "error=false"},
		{"git_mcp/show_commit_diff", `{}`, "+        if (session == null || session.isExpired()) {"},
		{"git_mcp/log", `{"limit":1}`, `"pushed":false`},
	}, build(118, "NullPointerException"), [][3]string{{"git_mcp/push", `{}`, "develop"}}, build(119, "SUCCESS")))
}

func TestBadRequestsGetAWayOut(t *testing.T) {
	user{t, t.TempDir()}.expect([][3]string{
		{"filesystem_mcp/write_file", `{"path":"../git.json","content":""}`, "outside the folder"},
		{"filesystem_mcp/read_file", `{"path":"missing"}`, "error=true missing: file does not exist"},
		{"samba_mcp/list_files", `{"path":"a/../.."}`, "outside the folder"},
		{"ticket_mcp/get_ticket", `{"id":1}`, "from 720 to 745"},
		{"ticket_mcp/update_status", `{"id":731,"status":"Done"}`, "Resolve"},
		{"jenkins_mcp/trigger_build", `{"job":"x","branch":"main"}`, "two_jar_java17"},
		{"git_mcp/show_commit_diff", `{"commit":"x"}`, "log lists them"},
	})
}

func TestServersStartingTogetherShareOneWorld(t *testing.T) {
	u := user{t, t.TempDir()}
	var starts sync.WaitGroup
	for range 6 {
		starts.Go(func() {
			if _, err := Open(u.dir); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	u.expect([][3]string{{"samba_mcp/list_files", `{"path":"."}`, logPath}})
}

func TestADiffTurnsOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (lines []string) {
		for range random.IntN(9) {
			lines = append(lines, fmt.Sprintln(random.IntN(2)))
		}
		return lines
	}
	for range 2000 {
		before, after := text(), text()
		diff := slices.Collect(strings.Lines(unifiedDiff("f", strings.Join(before, ""), strings.Join(after, ""))))
		var from, removed, to, added int
		if _, err := fmt.Sscanf(diff[2], "@@ -%d,%d +%d,%d @@", &from, &removed, &to, &added); err != nil {
			t.Fatal(err)
		}
		var kept []string
		for _, line := range diff[3:] {
			if line[0] != '-' {
				kept = append(kept, line[1:])
			}
		}
		start := max(from-1, 0)
		if got := slices.Concat(before[:start], kept, before[start+removed:]); !slices.Equal(got, after) || len(kept) != added {
			t.Fatalf("%q to %q gave %q", before, after, diff)
		}
	}
}
