package source

// maxNesting is how deep in compound statements a last expression is looked for.
const maxNesting = 50

// span is a range of tokens.
type span struct{ from, to int }

// statements splits a range of a program whose brackets match. Empty statements are left out.
func (p *program) statements(within span) []span {
	var list []span
	for i := within.from; i < within.to; {
		end := p.statementEnd(i, within.to, 0)
		if !p.is(i, ";") {
			list = append(list, span{i, end})
		}
		i = end
	}
	return list
}

// statementEnd returns the index after the statement at i, which is past i when i is before limit.
func (p *program) statementEnd(i, limit, depth int) int {
	if i >= limit || depth > maxNesting {
		return limit
	}
	inner := func(i int) int { return p.statementEnd(i, limit, depth+1) }
	switch {
	case p.is(i, "{"):
		return p.next(i)
	case p.is(i, "if"):
		end := inner(p.next(i + 1))
		for end < limit && p.is(end, "else") {
			if !p.is(end+1, "if") {
				return inner(end + 1)
			}
			end = inner(p.next(end + 2))
		}
		return end
	case p.is(i, "for") && p.is(i+1, "await"):
		return inner(p.next(i + 2))
	case p.is(i, "for"), p.is(i, "while"), p.is(i, "with"), p.is(i, "switch"):
		return inner(p.next(i + 1))
	case p.is(i, "do"):
		return min(p.next(inner(i+1)+1), limit)
	case p.is(i, "try"):
		end := p.blockEnd(i, limit)
		for end < limit && (p.is(end, "catch") || p.is(end, "finally")) {
			end = p.blockEnd(end, limit)
		}
		return end
	case p.is(i, "class"), p.declaredName(i) >= 0:
		return p.blockEnd(i, limit)
	case p.isKind(i, word) && p.is(i+1, ":"):
		return inner(i + 2)
	}
	return p.simpleStatementEnd(i, limit)
}

// blockEnd returns the index after the first block from i on.
func (p *program) blockEnd(i, limit int) int {
	for i < limit && !p.is(i, "{") {
		i = p.next(i)
	}
	return min(p.next(i), limit)
}

// declaredName returns the index of the name that a function declaration at i declares, or -1.
func (p *program) declaredName(i int) int {
	if p.is(i, "async") {
		i++
	}
	if !p.is(i, "function") {
		return -1
	}
	if p.is(i+1, "*") {
		i++
	}
	if !p.isKind(i+1, word) {
		return -1
	}
	return i + 1
}

// simpleStatementEnd finds a statement's semicolon, or the line end that stands for one.
func (p *program) simpleStatementEnd(i, limit int) int {
	needsBody := false
	for at := i; at < limit; at = p.next(at) {
		switch {
		case p.is(at, ";"):
			return at + 1
		case at > i && !needsBody && p.tokens[at].startsALine && p.endsValue(at-1) && !p.continues(at):
			return at
		case p.is(at, "function"), p.is(at, "class"):
			needsBody = true
		case p.is(at, "{"):
			needsBody = false
		}
	}
	return limit
}

// continues reports whether token i can carry on the expression before it.
func (p *program) continues(i int) bool {
	if p.is(i-1, "}") && p.is(int(p.tokens[i-1].partner)-1, "=>") {
		return p.is(i, ",") || p.is(i, ":")
	}
	switch text := p.at(i); p.tokens[i].kind {
	case word:
		return text == "in" || text == "instanceof"
	case literal:
		return text[0] == '`' || text[0] == '/'
	default:
		return text != "{" && text != "++" && text != "--" && text != "!" && text != "~"
	}
}

// isExpression reports whether a statement is an expression statement.
func (p *program) isExpression(s span) bool {
	if p.isKind(s.from, word) && p.is(s.from+1, ":") || p.declaredName(s.from) >= 0 {
		return false
	}
	switch p.at(s.from) {
	case "{", ";", "break", "class", "const", "continue", "debugger", "do", "for", "if", "let", "return",
		"switch", "throw", "try", "var", "while", "with":
		return false
	}
	return true
}

// looksLikeObject reports whether the block at i is more likely an object literal.
func (p *program) looksLikeObject(i int) bool {
	if !p.is(i, "{") {
		return false
	}
	first, second := i+1, p.next(i+1)
	switch {
	case p.is(first, "}"), p.is(first, "..."):
		return true
	case p.is(second, ":"):
		return !p.is(second+1, "for") && !p.is(second+1, "while")
	}
	return p.isKind(first, word) && p.isExpression(span{first, second}) && (p.is(second, ",") || p.is(second, "}"))
}

func (p *program) withoutSemicolon(s span) span {
	if s.to > s.from && p.is(s.to-1, ";") {
		s.to--
	}
	return s
}

// inside returns the tokens within the group that i opens.
func (p *program) inside(i int) span { return span{i + 1, p.next(i) - 1} }
