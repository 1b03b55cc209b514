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
func Line(tool Tool, bytes int) string {
	in := parse(tool.Input)
	return fullestLine(tool, bytes, func(r *renderer, d detail) string { return r.arguments(in, d).text })
}

// ResultLine is Line for a tool's result. It returns "" when the schema says nothing of use.
func ResultLine(tool Tool, bytes int) string {
	out := parse(tool.Output)
	return fullestLine(tool, bytes, func(r *renderer, d detail) string { return r.result(out, d) })
}

func fullestLine(tool Tool, bytes int, render func(*renderer, detail) string) string {
	for _, level := range lineLevels {
		r := &renderer{tool: tool, room: min(bytes, MaxBytes), oneLine: true}
		if line := render(r, level); r.room >= 0 && len(line) <= bytes {
			return line
		}
	}
	return foldedObject
}
