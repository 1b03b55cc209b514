package config

import (
	"os"
	"path/filepath"
	"slices"
)

// ProjectVariable names the folder that codemode serves, where that is not its working folder.
const ProjectVariable = "CODEMODE_PROJECT"

// projects holds the onlyIn and notIn of a server or a gate.
type projects struct {
	onlyIn, notIn []string
}

func (r *reader) folders(into *[]string) func(value) {
	return func(v value) {
		*into = r.expandedNames(v)
		for i, folder := range *into {
			(*into)[i] = r.path(folder)
		}
	}
}

// includeCurrent reports whether the server or the gate applies to this process.
func (p projects) includeCurrent() bool {
	return (p.onlyIn == nil || slices.ContainsFunc(p.onlyIn, worksIn)) && !slices.ContainsFunc(p.notIn, worksIn)
}

// worksIn reports whether this process works in a project's folder or below it. Another repository
// is another project, and the home folder does not own all that is below it.
func worksIn(project string) bool {
	folder, _ := filepath.Abs(os.Getenv(ProjectVariable)) // A folder that is gone is in no project.
	home := expandHome("~")
	for !SameFile(folder, project) {
		parent := filepath.Dir(folder)
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil || parent == folder || SameFile(parent, home) {
			return false
		}
		folder = parent
	}
	return true
}
