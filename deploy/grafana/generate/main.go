// Command generate writes the Grafana dashboards into the folder that it is given.
package main

//go:generate go run . ../dashboards

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FOLDER")
	}
	files, err := render()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// render returns the content of each dashboard's file.
func render() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, b := range []board{savings(), operations(), tenant()} {
		built, err := b.builder().Build()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.name, err)
		}
		content, err := json.MarshalIndent(built, "", "  ")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.name, err)
		}
		files[b.name+".json"] = append(content, '\n')
	}
	return files, nil
}
