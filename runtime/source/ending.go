package source

import "strings"

// ending returns the insertions that make a body return the script's value: the result of its entry
// function if nothing calls that, or else its last expression. entry is the default export, if any.
func (p *program) ending(entry string) []insertion {
	if p.unmatched >= 0 {
		return nil
	}
	list := p.statements(span{0, len(p.tokens)})
	last, ok := p.lastStatement(list)
	if ok && p.is(last.from, "return") {
		return p.callLiteral(p.withoutSemicolon(span{last.from + 1, last.to}), "")
	}
	if ok && entry == "" {
		// A script that ends with a function's bare name means that function.
		if value := p.withoutSemicolon(last); value.to == value.from+1 {
			if f, found := p.functions(list)[p.at(value.from)]; found && !p.mentions(f.name, f.statement, last) {
				return p.appendReturn(f.name + p.arguments(f.parameters))
			}
		}
	}
	if call := p.entryCall(list, entry); call != "" {
		return p.appendReturn(call)
	}
	switch {
	case !ok:
		return nil
	case p.looksLikeObject(last.from):
		return []insertion{p.before(last.from, "return ")}
	}
	return p.returnValueOf(last, 0)
}

// lastStatement passes over function declarations, which are hoisted.
func (p *program) lastStatement(list []span) (span, bool) {
	for i := len(list) - 1; i >= 0; i-- {
		if p.declaredName(list[i].from) < 0 {
			return list[i], true
		}
	}
	return span{}, false
}

func (p *program) before(i int, text string) insertion {
	return insertion{int(p.tokens[i].start), text}
}

func (p *program) appendReturn(value string) []insertion {
	return []insertion{{len(p.text), "\n;return " + value}}
}

// returnValueOf makes a last statement return its value, through blocks, if and try as a console does.
func (p *program) returnValueOf(s span, depth int) []insertion {
	if s.from >= s.to || depth > maxNesting {
		return nil
	}
	var edits []insertion
	branch := func(from int) int {
		end := p.statementEnd(from, s.to, depth)
		edits = append(edits, p.returnValueOf(span{from, end}, depth+1)...)
		return end
	}
	switch {
	case p.is(s.from, "{"):
		if last, ok := p.lastStatement(p.statements(p.inside(s.from))); ok {
			return p.returnValueOf(last, depth+1)
		}
	case p.is(s.from, "if"):
		if end := branch(p.next(s.from + 1)); end < s.to {
			branch(end + 1)
		}
	case p.is(s.from, "try"):
		if end := branch(s.from + 1); end < s.to && p.is(end, "catch") {
			if p.is(end+1, "(") {
				end = p.next(end+1) - 1
			}
			branch(end + 1)
		}
	case p.isExpression(s):
		if call := p.callLiteral(p.withoutSemicolon(s), "return "); call != nil {
			return call
		}
		if p.is(s.from, "void") && s.to > s.from+1 {
			// "void main()" only silences a linter; the run must still wait for it.
			return []insertion{p.before(s.from, "return "), p.before(s.from+1, "0,")}
		}
		return []insertion{p.before(s.from, markedReturn)}
	}
	return edits
}

// callLiteral returns the insertions that call an expression, if it is a function literal.
func (p *program) callLiteral(s span, prefix string) []insertion {
	parameters, ok := p.functionLiteral(s)
	if !ok {
		return nil
	}
	// "async () => {…}()" lacks the parentheses that would make it call itself.
	if call := s.to - 2; p.is(call, "(") && p.is(call-1, "}") && p.is(int(p.tokens[call-1].partner)-1, "=>") {
		return []insertion{p.before(s.from, prefix+"("), p.before(call, ")")}
	}
	return []insertion{p.before(s.from, prefix+"("), {int(p.tokens[s.to-1].end), ")" + p.arguments(parameters)}}
}

// functionLiteral returns the parameters of an expression that is a function and nothing more.
func (p *program) functionLiteral(s span) (parameters span, ok bool) {
	for s.from < s.to && p.is(s.from, "(") && p.next(s.from) == s.to {
		s = p.inside(s.from)
	}
	i := s.from
	if p.is(i, "async") && !p.is(i+1, "=>") {
		i++
	}
	switch {
	case i >= s.to:
		return span{}, false
	case p.is(i, "function"):
		i++
		if p.isKind(i, word) {
			i++
		}
		return p.inside(i), p.is(i, "(") && p.next(p.next(i)) == s.to
	case p.is(i, "("):
		return p.inside(i), p.is(p.next(i), "=>")
	}
	return span{i, i + 1}, p.isKind(i, word) && p.is(i+1, "=>")
}

// arguments writes the call of an entry function. A model that gives it parameters expects the
// globals of those names, as in "async ({github}) =>" and "async (codemode) =>".
func (p *program) arguments(parameters span) string {
	var list []string
	for i := parameters.from; i < parameters.to; i = p.next(i) {
		switch {
		case i > parameters.from && !p.is(i-1, ","):
		case p.saved:
			list = append(list, p.savedArgument(i, i == parameters.from))
		case p.is(p.next(i), "="):
			list = append(list, "undefined")
		case p.isKind(i, word):
			list = append(list, "globalThis."+p.at(i))
		case p.is(i, "{"):
			list = append(list, "globalThis")
		default:
			list = append(list, "undefined")
		}
	}
	return "(" + strings.Join(list, ",") + ")"
}

// savedArgument is the value for the parameter at i of a saved script's entry function. The first
// gets the call's arguments, unless it names a server, as it may in a script that was saved from a run.
func (p *program) savedArgument(i int, first bool) string {
	// A saved script's servers are variables round it, and not members of globalThis.
	variableOr := func(name, otherwise string) string {
		return "typeof " + name + `=="undefined"?` + otherwise + ":" + name
	}
	switch {
	case p.isKind(i, word) && first:
		return variableOr(p.at(i), SavedArguments)
	case p.isKind(i, word):
		return variableOr(p.at(i), "undefined")
	case !p.is(i, "{"):
		return "undefined"
	}
	members := ""
	for key := i + 1; key < p.next(i); key = p.next(key) {
		isShorthand := (key == i+1 || p.is(key-1, ",")) && (p.is(key+1, ",") || p.is(key+1, "}"))
		if isShorthand && p.isKind(key, word) && p.callsMemberOf(p.at(key)) {
			members += p.at(key) + ":" + variableOr(p.at(key), "undefined") + ","
		}
	}
	return "{" + members + "..." + SavedArguments + "}"
}

// callsMemberOf reports whether a name is used as a server is, in name.tool(…) or name.tool.text(…).
func (p *program) callsMemberOf(name string) bool {
	for i := range p.tokens {
		if p.is(i, name) && p.is(i+1, ".") && (p.is(i+3, "(") || p.is(i+3, ".") && p.is(i+5, "(")) {
			return true
		}
	}
	return false
}
