package typescript

// lineLevels lists the ways to render the arguments on one line, from whole to barely there.
var lineLevels = []detail{
	{depth: 3, members: all, choices: 12},
	{depth: 3, members: all, choices: 6},
	{depth: 3, members: 10, choices: 6},
	{depth: 2, members: 10, choices: 4},
	{depth: 1, members: 10, choices: 4},
	{depth: 1, members: 4, choices: 4},
	{depth: 1, members: 0, choices: 3},
}

// Line returns the type of a tool's argument on one line, within the given number of bytes, or ""
// for a tool that takes none. It has no comments and no aliases, and a member with no type is a string.
func Line(input []byte, bytes int) (line string, folded bool) {
	in := parse(input)
	for _, level := range lineLevels {
		r := &renderer{room: min(bytes, MaxBytes), oneLine: true}
		if args := r.arguments(in, level); r.room >= 0 && len(args.text) <= bytes {
			return args.text, r.folded
		}
	}
	return foldedObject, true
}
