package clients

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
)

// patience bounds a whole conversation. Only a fault should reach it.
const patience = 5 * time.Minute

// Setup says how a client is started.
type Setup struct {
	// Home is its home and its working folder.
	Home   string
	Prompt string
	// Servers are those whose tools it may use.
	Servers    []string
	Env, Flags []string
}

// Conversation is a running client, whose model is the caller.
type Conversation struct {
	// Requests are those that the model has got. The last one waits for its answer.
	Requests []Request

	client  Client
	model   *httptest.Server
	arrived chan []byte
	answers chan []object
	calls   int

	stop func()
	// ended is closed once the process has ended, and output and err are set.
	ended  chan struct{}
	output bytes.Buffer
	err    error
}

// Start returns when the model has its first request. The caller closes the Conversation.
func (c Client) Start(ctx context.Context, setup Setup) (*Conversation, error) {
	if err := checkIsolated(); err != nil {
		return nil, err
	}
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, err
	}
	talk := &Conversation{client: c, arrived: make(chan []byte), answers: make(chan []object), ended: make(chan struct{})}
	talk.model = httptest.NewServer(http.HandlerFunc(talk.serve))
	ctx, talk.stop = context.WithTimeout(ctx, patience)

	env, args := c.launch(talk.model.URL, setup.Prompt, setup.Servers)
	command := exec.CommandContext(ctx, filepath.Join(testkit.Root(), "e2e", "clients", "node_modules", ".bin", c.program), append(args, setup.Flags...)...)
	command.Dir, command.Stdout, command.Stderr = setup.Home, &talk.output, &talk.output
	command.Env = slices.Concat(env, setup.Env, []string{"HOME=" + setup.Home, "PWD=" + setup.Home, "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin"})
	// A client that is asked to end also ends its servers.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	go func() {
		talk.err = command.Run()
		close(talk.ended)
	}()
	if err := talk.next(); err != nil {
		talk.Close()
		return nil, err
	}
	return talk, nil
}

func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		return errors.New("a client could reach the network from here; run this under e2e/clients/isolate.sh")
	}
	return err
}

// serve is the model's API. A request without tools is a client's chore, such as finding a title.
func (c *Conversation) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || !strings.HasSuffix(r.URL.Path, c.client.format.path()) {
		http.NotFound(w, r)
		return
	}
	events := c.client.format.events("Done.", nil)
	if len(toolsOf(gjson.ParseBytes(body))) > 0 {
		select {
		case c.arrived <- body:
		case <-c.ended:
			return
		}
		select {
		case events = <-c.answers:
		case <-c.ended:
			return
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func (c *Conversation) next() error {
	select {
	case body := <-c.arrived:
		c.Requests = append(c.Requests, Request{gjson.ParseBytes(body)})
		return nil
	case <-c.ended:
		return fmt.Errorf("%s ended (%w) before request %d:\n%s", c.client.Name, cmp.Or(c.err, errors.New("exit status 0")), len(c.Requests)+1, &c.output)
	}
}

func (c *Conversation) answer(text string, calls []Call) {
	select {
	case c.answers <- c.client.format.events(text, calls):
	case <-c.ended:
	}
}

// Last is the request that waits for its answer.
func (c *Conversation) Last() Request { return c.Requests[len(c.Requests)-1] }

// Call is a model's call of a tool.
type Call struct {
	Tool Tool
	// Input is the arguments as JSON, or the plain text that a tool such as Codex's exec takes.
	Input string
	id    string
}

// Call makes the calls in one turn, and returns their results as the model reads them.
func (c *Conversation) Call(calls ...Call) ([]string, error) {
	for i := range calls {
		c.calls++
		calls[i].id = fmt.Sprint("call_", c.calls)
	}
	c.answer("", calls)
	if err := c.next(); err != nil {
		return nil, err
	}
	found := c.client.format.results(c.Last().Result)
	if len(found) < len(calls) {
		return nil, fmt.Errorf("%s gave %d results for %d calls", c.client.Name, len(found), len(calls))
	}
	results := make([]string, len(calls))
	for i, result := range found[len(found)-len(calls):] {
		results[i] = read(result).Text
	}
	return results, nil
}

// Finish gives the model's last message, and waits for the client to end.
func (c *Conversation) Finish(answer string) error {
	c.answer(answer, nil)
	if c.next() == nil {
		return fmt.Errorf("%s asked again after the last message", c.client.Name)
	}
	if c.err != nil {
		return fmt.Errorf("%s: %w:\n%s", c.client.Name, c.err, &c.output)
	}
	return nil
}

// Close ends the client, if it still runs, and the model.
func (c *Conversation) Close() {
	c.stop()
	<-c.ended
	c.model.Close()
}
