package runtime_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"codemode/internal/store"
	"codemode/proxy"
	"codemode/runtime"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(ctx, store.Options{DataDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	hub := proxy.New(proxy.Options{Store: db})
	defer hub.Close()
	rt := runtime.New(runtime.Options{Hub: hub, Store: db})
	defer rt.Close()

	answer := rt.Execute(ctx, runtime.Request{
		Caller: proxy.Caller{Tenant: proxy.DefaultTenant},
		Code:   "const sizes: number[] = [1, 2, 3]; return {total: sizes.reduce((a, b) => a + b)}",
	})
	fmt.Println(answer.Run.Status, answer.Text())
	// Output: done {"total":6}
}
