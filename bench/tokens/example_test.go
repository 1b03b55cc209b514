package tokens_test

import (
	"fmt"

	"codemode/bench/tokens"
)

func ExampleParseTasks() {
	_, err := tokens.ParseTasks([]byte(`tasks:
  - name: title
    prompt: What is ticket 731 called?
    find: [{query: read a ticket, tools: [tickets/get_ticket]}]
    turns: [[{call: tickets/get_ticket, args: {id: 731}}]]
    scripts: ["return (await tickets.get_ticket({id: 731})).title"]
`))
	fmt.Println(err)
	// Output: task 1 (title): nothing checks its outcome: give it sees, or a verify script
}
