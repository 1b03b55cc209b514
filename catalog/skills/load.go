// Package skills reads folders of Agent Skills and checks them against a catalog.
package skills

import "codemode/catalog"

// Problem is a fault in one skill or folder.
type Problem struct {
	Path    string
	Message string
}

func (p Problem) String() string { return p.Path + ": " + p.Message }

// Load reads the skills under the folders, sorted by name. A skill that cannot be read costs only
// itself, and of two with one name the one in the earlier folder wins; both are reported.
func Load(dirs []string) ([]*catalog.Skill, []Problem) { return nil, nil }
