package source

import "strings"

// This file makes up for the places where QuickJS would report an error on the wrong line.

// markedReturn begins the return of what was an expression statement. QuickJS notes the position of
// the variable, as it would have that of the statement.
const markedReturn = "return undefined,"

// lineMarks returns an empty expression for the start of each statement that may need one. QuickJS
// notes a position at an expression statement, a call or a variable, but not at a keyword, so a
// failed "const {a} = b" would be blamed on the statement before it.
func (p *program) lineMarks() (marks []insertion) {
	if p.unmatched >= 0 {
		return nil
	}
	if p.isUnmarkedStatement(0) {
		// Only a variable also gets a column, which tells the first line from the wrapper.
		marks = append(marks, p.before(0, "undefined;"))
	}
	for i := 1; i < len(p.tokens); i++ {
		if p.tokens[i].startsALine && p.isUnmarkedStatement(i) && (p.is(i-1, ";") || p.is(i-1, "{") || p.endsValue(i-1)) {
			marks = append(marks, p.before(i, "0;"))
		}
	}
	return marks
}

// isUnmarkedStatement looks past the keyword, which alone could be the name of a method or a field.
func (p *program) isUnmarkedStatement(i int) bool {
	switch {
	case i+1 >= len(p.tokens) || p.tokens[i+1].startsALine:
		return false
	case p.is(i, "for"):
		return p.declaresVariable(i + 2)
	}
	return (p.declaresVariable(i) || p.is(i, "return")) && (p.isKind(i+1, word) || p.is(i+1, "{") || p.is(i+1, "["))
}

// LocateAssignment is Locate for the error of assigning to a constant, which QuickJS reports at the
// end of the code that the error makes unreachable. reported is that line, as Locate gave it.
func (s *Script) LocateAssignment(name string, reported int) (int, string) {
	p := scan(unwrapText(s.Source))
	// The first assignment after the last declaration, up to the reported line.
	found, line, counted := -1, 1, int32(0)
	for i, t := range p.tokens {
		line, counted = line+strings.Count(p.text[counted:t.start], "\n"), t.start
		switch {
		case line > reported || !p.is(i, name):
		case p.is(i-1, "const"):
			found = -1
		case found < 0 && !p.declaresVariable(i-1) && p.isAssigned(i):
			found = i
		}
	}
	if found < 0 {
		return s.excerpt(Position{Line: reported})
	}
	return s.excerpt(p.position(found))
}

func (p *program) isAssigned(i int) bool {
	switch p.at(i + 1) {
	case "=", "++", "--":
		return true
	case "+", "-", "*", "/", "%", "|", "&", "||", "&&":
		return p.is(i+2, "=")
	case "?":
		return p.is(i+3, "=")
	}
	return p.is(i-1, "++") || p.is(i-1, "--")
}
