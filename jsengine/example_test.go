package jsengine_test

import (
	"context"
	"fmt"
	"log"

	"codemode/jsengine"
)

func Example() {
	engine := jsengine.New(jsengine.Options{Prelude: `(engine) => {
		globalThis.lookUp = (name) => engine.host(0, name);
		return { start: (script) => script };
	}`})
	defer func() { _ = engine.Close() }()

	vm, err := engine.Start(context.Background(), jsengine.Limits{}, func(_ int, args []jsengine.Value) (any, error) {
		return jsengine.JSON(fmt.Sprintf(`{"name": %q, "id": 9007199254740993}`, args[0].String())), nil
	})
	if err != nil {
		log.Panic(err)
	}
	defer vm.Close()

	if err := vm.Compile(`const user = lookUp("admin"); new Map([[user.name, user.id]])`); err != nil {
		log.Panic(err)
	}
	result, err := vm.Run("start")
	if err != nil {
		log.Panic(err)
	}
	text, err := result.JSON()
	fmt.Println(string(text), err)
	// Output: {"admin":9007199254740993} <nil>
}
