package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codemode/proxy/downstream"
)

// StartsCodemode reports whether a server's command line is `codemode serve`, directly or as the
// arguments of a wrapper such as env, and which configuration it would read.
func StartsCodemode(spec downstream.Spec) (file string, ok bool) {
	words := append([]string{spec.Command}, spec.Args...)
	program := slices.IndexFunc(words, isCodemode)
	if program < 0 || len(words) > 1 && !slices.Contains(words[program:], "serve") {
		return "", false
	}
	file = spec.Env["CODEMODE_CONFIG"]
	for i, word := range words {
		if named, found := strings.CutPrefix(word, "--config="); found {
			file = named
		} else if named, found := strings.CutPrefix(word, "CODEMODE_CONFIG="); found {
			file = named
		} else if word == "--config" && i+1 < len(words) {
			file = words[i+1]
		}
	}
	if file == "" {
		file, _ = defaultPath() // With no default place, the child cannot be reading this file.
		return file, true
	}
	file = expandHome(file)
	if !filepath.IsAbs(file) {
		file = filepath.Join(spec.Dir, file)
	}
	return file, true
}

func isCodemode(word string) bool {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if strings.TrimSuffix(name, ".exe") == "codemode" {
		return true
	}
	self, err := os.Executable()
	return err == nil && strings.EqualFold(name, filepath.Base(self))
}

// SameFile reports whether two paths are equal or lead to one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
