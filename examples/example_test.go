package examples_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"codemode/examples"
)

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "examples-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	path, err := examples.Write(dir)
	fmt.Println(filepath.Base(path), err)
	// Output: codemode.yaml <nil>
}
