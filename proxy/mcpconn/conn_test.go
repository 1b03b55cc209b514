package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func TestListsAllPagesAndCallsInParallel(t *testing.T) {
	onEachTransport(t, "noisy", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{})
		expect.Equal(t, c.Status().State, downstream.NotStarted)
		listing := list(t, c)
		expect.Equal(t, names(listing), "tool0 tool1 last")
		expect.Equal(t, listing.Version+" "+listing.Protocol+" "+listing.Instructions, "7 2025-11-25 Be careful.")
		expect.Equal(t, c.Status().State, downstream.Connected)

		var group sync.WaitGroup
		for i := range 70 {
			group.Go(func() {
				text, err := try(t, c, "echo", fmt.Sprintf("{\n\"id\":9007199254740993%d,\"s\":\"<é\\n>\"}", i))
				expect.Equal(t, err, nil)
				expect.Equal(t, text, fmt.Sprintf(`{ "id":9007199254740993%d,"s":"<é\n>"}`, i))
			})
		}
		group.Wait()
		expect.Equal(t, strings.Count(call(t, c, "history", ""), "initialize "), 1)
	})
}

func TestOddToolsDoNotCostTheServer(t *testing.T) {
	onEachTransport(t, "odd-tools", func(t *testing.T, spec downstream.Spec) {
		listing := list(t, dial(t, spec, downstream.Host{}))
		if names(listing) != "exact bare" {
			t.Fatal(names(listing), listing.Flaws)
		}
		expect.Equal(t, string(listing.Tools[0].InputSchema), `{"required":true,"maximum":9007199254740993}`)
		bare := listing.Tools[1]
		expect.Equal(t, fmt.Sprintf("%s %s %v", bare.InputSchema, bare.Title, bare.ReadOnly), `{"type":"object"} Bare true`)
		expect.Equal(t, len(listing.Flaws), 5)
	})
}

func TestEndlessPagesAreCutOff(t *testing.T) {
	for _, quirk := range []string{"same-cursor", "endless"} {
		listing := list(t, dial(t, fakeOn(t, "json", quirk), downstream.Host{}))
		expect.Equal(t, names(listing), "only")
		expect.Equal(t, listing.Flaws[len(listing.Flaws)-1], errEndless.Error())
	}
}

func TestBadAnswersFailOnlyTheirCall(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{})
		for tool, words := range map[string]string{"text": "32 MiB", "huge-id-first": "32 MiB", "deep": "too deeply", "garbage": "not valid JSON"} {
			_, err := try(t, c, tool, fmt.Sprintf(`{"size":%d}`, 33<<20))
			expectFailure(t, err, true, words)
			expect.Equal(t, errors.Is(err, downstream.ErrTooLarge), words == "32 MiB")
		}
		expect.Equal(t, len(call(t, c, "text", `{"size":5000000}`)), 5e6)
		expect.Equal(t, strings.Count(call(t, c, "history", ""), "tools/call"), 6) // all in one life, none twice
	})
}

func TestAServersErrorIsAKnownOutcome(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{})
		_, err := try(t, c, "refuse", "")
		expectFailure(t, err, true, "session is closed", "-32602")
		expect.Equal(t, errors.Is(err, downstream.ErrRejected), true)
		expect.Equal(t, strings.Count(call(t, c, "history", ""), "refuse"), 1)
	})
}

func TestArgumentsCannotAddToTheRequest(t *testing.T) {
	c := dial(t, fakeOn(t, "json", ""), downstream.Host{})
	for _, args := range []string{`{},"name":"crash"`, `[]`, `{`} {
		_, err := try(t, c, "echo", args)
		expectFailure(t, err, false, "JSON object")
	}
}

func TestCancellationReachesTheServer(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{})
		ctx, cancel := context.WithCancel(t.Context())
		failure := make(chan error)
		go func() {
			_, err := c.Call(ctx, downstream.Call{Tool: "sleep", Args: []byte(`{"ms":600000}`)})
			failure <- err
		}()
		arrived(t, c, "sleep")
		cancel()
		expectFailure(t, <-failure, true, "canceled")
		arrived(t, c, "notifications/cancelled")
		_, err := c.Call(ctx, downstream.Call{Tool: "echo"})
		expectFailure(t, err, false)
	})
}

func TestListChangedIsPassedOn(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		var changes atomic.Int32
		c := dial(t, spec, downstream.Host{Changed: func() { changes.Add(1) }})
		call(t, c, "change", "")
		testkit.Eventually(t, "the change is announced", func() bool { return changes.Load() > 0 })
	})
}

func agree(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
	if !strings.Contains(string(params), "Sure?") {
		return nil, fmt.Errorf("unexpected question %s", params)
	}
	return []byte(`{"action":"accept"}`), nil
}

func TestQuestionsAreRelayed(t *testing.T) {
	const elicit = `{"method":"elicitation/create"}`
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{})
		result, err := c.Call(t.Context(), downstream.Call{Tool: "ask", Args: []byte(elicit), Ask: agree})
		expect.NoError(t, err)
		expect.Equal(t, string(result.Text()), `{"action":"accept"}`)
		_, err = try(t, c, "ask", elicit)
		expectFailure(t, err, true, "Sure?", "cannot show questions")
		expect.Equal(t, call(t, c, "ask", `{"method":"ping"}`), "{}")
	})
}

func TestAQuestionNeverReachesTheWrongPerson(t *testing.T) {
	c := dial(t, fakeChild(""), downstream.Host{})
	wrong := func(context.Context, json.RawMessage) (json.RawMessage, error) {
		t.Error("somebody was asked")
		return nil, errors.New("no")
	}
	go func() {
		_, _ = c.Call(t.Context(), downstream.Call{Tool: "sleep", Args: []byte(`{"ms":600000}`), Ask: wrong, Caller: "one"})
	}()
	arrived(t, c, "sleep")
	result, err := c.Call(t.Context(), downstream.Call{Tool: "ask", Args: []byte(`{"method":"elicitation/create"}`), Ask: wrong, Caller: "other"})
	if err != nil || !strings.Contains(string(result.Text()), "several users") {
		t.Fatal(result, err)
	}
}

func TestOnlyChildrenGetRoots(t *testing.T) {
	const roots = `{"roots":[{"uri":"file:///project"}]}`
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{Roots: func(context.Context) (json.RawMessage, error) { return []byte(roots), nil }})
		got := call(t, c, "ask", `{"method":"roots/list"}`)
		if spec.Command == "" {
			expect.Equal(t, got, `{"roots":[]}`)
			return
		}
		expect.Equal(t, got, roots)
		c.RootsChanged()
		arrived(t, c, "notifications/roots/list_changed")
	})
}

func TestAClosedConnStaysClosed(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c := dial(t, spec, downstream.Host{})
		call(t, c, "echo", "")
		_ = c.Close()
		_, err := try(t, c, "echo", "")
		expectFailure(t, err, false, "closed")
	})
}
