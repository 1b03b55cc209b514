package tokens

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

//go:embed tasks.yaml
var builtinTasks []byte

// Task is one request, with the steps that an agent would take for it in each way.
type Task struct {
	Name   string
	Prompt string
	// Answer is the agent's last message, the same in every way.
	Answer string
	// Skill is opened first by the way that has skills.
	Skill string
	Find  []Need
	// Turns are the direct calls. Those of one turn do not depend on each other.
	Turns [][]Call
	// Mistake is a script that fails, sent before Scripts.
	Mistake string
	Scripts []string
	// Reads lists the tools whose results the scripts look into. A signature that lacks the result's
	// type does not spare the search for one of these.
	Reads []string
	// Reuse is what codemode does instead, if it has a way that another code mode lacks.
	Reuse *Reuse

	// Sees holds texts that must have reached the model, and State texts that the end state must hold.
	Sees  []string
	State []string
	// Setup runs before each way. Verify runs after it and returns the end state. Neither is counted.
	Setup  string
	Verify string
}

// Reuse replaces a task's Scripts, and its Find and Reads if it has a Find of its own. In its scripts,
// {{mistake}} is the id of the run that failed.
type Reuse struct {
	Find    []Need
	Scripts []string
}

// ForCodemode returns the task with its Reuse in place.
func (t Task) ForCodemode() Task {
	if t.Reuse == nil {
		return t
	}
	if t.Reuse.Find != nil {
		t.Find, t.Reads = t.Reuse.Find, nil
	}
	t.Scripts, t.Reuse = t.Reuse.Scripts, nil
	return t
}

var runID = regexp.MustCompile(`run_[0-9a-f]{16}`)

// AfterMistake fills in a script from what the model was told of its mistake.
func AfterMistake(script, failure string) string {
	return strings.ReplaceAll(script, "{{mistake}}", runID.FindString(failure))
}

// Need is a search, with the tools that the agent must get from it.
type Need struct {
	Query string
	// Retry is the same need in other words, for when Query misses.
	Retry string
	Tools []string
}

// Call is a direct call of a tool.
type Call struct {
	Call string
	// Args may hold {{NAME}} or {{NAME.path}}: the text of the result kept As NAME, or a field of it.
	Args map[string]any
	As   string
	// Until repeats the call, a turn each time and after a Pause, until its result holds this text.
	Until string
	Pause time.Duration
}

// BuiltinTasks returns the tasks that run on a World.
func BuiltinTasks() ([]Task, error) { return ParseTasks(builtinTasks) }

// ParseTasks reads a task file.
func ParseTasks(data []byte) ([]Task, error) {
	type taskFile struct{ Tasks []Task }
	var file taskFile
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(file.Tasks) == 0 {
		return nil, errors.New("it holds no tasks: list them under the key tasks")
	}
	var problems []error
	named := map[string]bool{}
	for i, task := range file.Tasks {
		err := task.check()
		if err == nil && named[task.Name] {
			err = errors.New("an earlier task has the same name")
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("task %d (%s): %w", i+1, cmp.Or(task.Name, "unnamed"), err))
		}
		named[task.Name] = true
	}
	return file.Tasks, errors.Join(problems...)
}

func (t Task) check() error {
	if t.Name == "" || t.Prompt == "" || len(t.Find) == 0 || len(t.Turns) == 0 || len(t.Scripts) == 0 {
		return errors.New("it needs a name, a prompt, find, turns and scripts")
	}
	if t.Reuse != nil && len(t.Reuse.Scripts) == 0 {
		return errors.New("its reuse needs scripts")
	}
	if len(t.Sees) == 0 && len(t.State) == 0 && t.Verify == "" {
		return errors.New("nothing checks its outcome: give it sees, or a verify script")
	}
	for _, need := range slices.Concat(t.Find, t.ForCodemode().Find) {
		if need.Query == "" || len(need.Tools) == 0 {
			return errors.New("each entry of find needs a query and tools")
		}
	}
	tools := t.Tools()
	for _, id := range tools {
		if !strings.Contains(id, "/") {
			return fmt.Errorf("write the tool %q as server/tool", id)
		}
	}
	for _, id := range t.Reads {
		if !slices.Contains(tools, id) {
			return fmt.Errorf("it reads %q, which no entry of find has among its tools", id)
		}
	}
	kept := map[string]bool{}
	for _, turn := range t.Turns {
		if len(turn) == 0 {
			return errors.New("one of its turns has no call")
		}
		for _, call := range turn {
			if !slices.Contains(tools, call.Call) {
				return fmt.Errorf("it calls %q, which no entry of find has among its tools", call.Call)
			}
			for _, name := range references(call.Args) {
				if !kept[name] {
					return fmt.Errorf("%s uses {{%s}}, but no call of an earlier turn has `as: %s`", call.Call, name, name)
				}
			}
		}
		for _, call := range turn {
			kept[call.As] = true
		}
	}
	return nil
}

// Tools lists the ids of the tools that the task needs, each once.
func (t Task) Tools() []string {
	var ids []string
	for _, need := range t.Find {
		ids = append(ids, need.Tools...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
