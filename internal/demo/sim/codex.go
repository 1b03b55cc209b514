package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/server"
)

type codingTask struct {
	Ticket  int
	Done    bool
	Summary string
	Files   []string
}

type codingAgent struct {
	// Careless makes the next fix of the bug one that does not compile.
	Careless bool
	Tasks    map[string]*codingTask
}

type codexArgs struct{ Prompt, Task string }

func (w *World) codexServer() Server {
	id := Text("task", "Id from start_task")
	on := func(run func(*codingAgent, *codingTask) (any, error)) func(codexArgs) (any, error) {
		return func(args codexArgs) (any, error) {
			return update(w, codexRecord, func(agent *codingAgent) (any, error) {
				task := agent.Tasks[args.Task]
				if task == nil {
					return nil, fmt.Errorf("there is no task %q; start_task gives the id", args.Task)
				}
				return run(agent, task)
			})
		}
	}
	return Server{Name: "codex_mcp", Description: "Coding agent", Tools: []server.ServerTool{
		Tool("start_task", Writes, "Start a coding task: an agent edits the working folder, and commits nothing. Returns {task}.",
			w.startTask, Text("prompt", "What to do, and the folder that holds the ticket")),
		Tool("wait_task", Writes, "Wait until a coding task has finished. Returns {status}.", on(w.finishTask), id),
		Tool("get_task_result", Reads, "Get the result of a finished coding task. Returns {summary, files}, with the changed paths.",
			on(func(_ *codingAgent, task *codingTask) (any, error) {
				if !task.Done {
					return nil, errors.New("the task is still running: call wait_task first")
				}
				return object{"summary": task.Summary, "files": task.Files}, nil
			}), id),
	}}
}

func (w *World) startTask(args codexArgs) (any, error) {
	for _, number := range []int{bugTicket, featureTicket} {
		if !strings.Contains(args.Prompt, strconv.Itoa(number)) {
			continue
		}
		err := w.folder(workFolder).walk(fmt.Sprintf("tickets/%d", number), func(string, string) error { return nil })
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("ticket_not_gathered: the coding agent sees only the working folder; save the ticket under tickets/%d/ first", number)
		}
		return update(w, codexRecord, func(agent *codingAgent) (any, error) {
			id := fmt.Sprintf("task-%d", len(agent.Tasks)+1)
			agent.Tasks[id] = &codingTask{Ticket: number}
			return object{"task": id}, err
		})
	}
	return nil, fmt.Errorf("this simulated agent can do only tickets %d and %d: name one in the prompt", bugTicket, featureTicket)
}

// finishTask does the work when it is waited for, so that no outcome depends on a clock.
func (w *World) finishTask(agent *codingAgent, task *codingTask) (any, error) {
	if !task.Done {
		path, content := healthPath, healthSource
		task.Summary = "Added GET /health, which reports the number of open sessions."
		if task.Ticket == bugTicket {
			path, content = cachePath, cacheSource("session == null || session.isExpired()")
			task.Summary = "touch() read a session that the sweeper had removed. A missing session now counts as expired."
			if agent.Careless {
				content, agent.Careless = cacheSource("Objects.isNull(session) || session.isExpired()"), false
			}
		}
		if err := w.folder(workFolder).write(path, content); err != nil {
			return nil, err
		}
		task.Done, task.Files = true, []string{path}
	}
	return object{"status": "done"}, nil
}
