package gate

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Groups is a set of group names that can be compared with ==. The zero value holds none.
type Groups string

// UnknownGroups stands for groups that a token left out. A condition that depends on them fails.
const UnknownGroups Groups = groupSeparator

const groupSeparator = "\x00"

// GroupsOf drops the names that are empty or hold a NUL.
func GroupsOf(names []string) Groups {
	names = slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool {
		return name == "" || strings.Contains(name, groupSeparator)
	})
	return Groups(strings.Join(slices.Compact(names), groupSeparator))
}

func (g Groups) value() ref.Val {
	switch g {
	case UnknownGroups:
		return types.NewErr("your token leaves out your groups, as there are too many; an operator must limit the groups that the issuer sends")
	case "":
		return types.NewStringList(types.DefaultTypeAdapter, nil)
	}
	return types.NewStringList(types.DefaultTypeAdapter, strings.Split(string(g), groupSeparator))
}
