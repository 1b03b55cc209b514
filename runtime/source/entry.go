package source

import "slices"

// function is a function declared at the top level, by a declaration or as a variable.
type function struct {
	name                  string
	statement, parameters span
}

func (p *program) functions(list []span) map[string]function {
	var found map[string]function
	for _, s := range list {
		if f, ok := p.function(s); ok {
			if found == nil {
				found = map[string]function{}
			}
			found[f.name] = f
		}
	}
	return found
}

func (p *program) function(s span) (function, bool) {
	if name := p.declaredName(s.from); name >= 0 {
		return function{p.at(name), s, p.inside(name + 1)}, !p.is(name-1, "*")
	}
	if !p.declaresVariable(s.from) || !p.is(s.from+2, "=") {
		return function{}, false
	}
	parameters, ok := p.functionLiteral(p.withoutSemicolon(span{s.from + 3, s.to}))
	return function{p.at(s.from + 1), s, parameters}, ok
}

func (p *program) declaresVariable(i int) bool {
	return p.is(i, "const") || p.is(i, "let") || p.is(i, "var")
}

// entryCall returns the expression that runs the script's entry function, or "" when there is none or
// the script may run it itself: a function must never run twice.
func (p *program) entryCall(list []span, exported string) string {
	functions := p.functions(list)
	name := exported
	if _, ok := functions["main"]; ok && name == "" {
		name = "main"
	}
	if name == "" && len(functions) > 0 {
		name = p.onlyUnusedFunction(list, functions)
	}
	f, declared := functions[name]
	switch {
	case name == "":
		return ""
	case declared && p.mentions(name, f.statement):
		return ""
	case declared:
		return name + p.arguments(f.parameters)
	}
	for i := range p.tokens {
		if p.is(i, name) && p.is(i+1, "(") {
			return ""
		}
	}
	return "typeof " + name + `=="function"?` + name + "():" + name
}

// onlyUnusedFunction names the function that a script made only of declarations must have meant to
// run. A script that does work of its own may merely hold a spare helper, which stays uncalled.
func (p *program) onlyUnusedFunction(list []span, functions map[string]function) string {
	used := map[string]bool{}
	for _, s := range list {
		own, isFunction := p.function(s)
		if !isFunction && !p.declaresVariable(s.from) && !p.is(s.from, "class") && !p.isKind(s.from, literal) {
			return ""
		}
		for i := s.from; i < s.to; i++ {
			if !isFunction && p.is(i, "await") {
				return ""
			}
			if name := p.at(i); p.isReference(i) && functions[name].name != "" && (!isFunction || name != own.name) {
				used[name] = true
			}
		}
	}
	if len(functions)-len(used) == 1 {
		for name := range functions {
			if !used[name] {
				return name
			}
		}
	}
	return ""
}

// mentions reports whether a name is used anywhere but in the given statements.
func (p *program) mentions(name string, except ...span) bool {
	for i := range p.tokens {
		if p.at(i) == name && p.isReference(i) &&
			!slices.ContainsFunc(except, func(s span) bool { return s.from <= i && i < s.to }) {
			return true
		}
	}
	return false
}

// isReference tells a variable from a property's name.
func (p *program) isReference(i int) bool {
	isKey := p.is(i+1, ":") && (p.is(i-1, "{") || p.is(i-1, ","))
	return p.isKind(i, word) && !isKey
}
