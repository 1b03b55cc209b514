package source

// defaultExport is the variable that takes an anonymous default export.
const defaultExport = "$main"

// unexport turns a module into a body, and returns the name of its default export, if any. It
// overwrites tokens in place, so that nothing moves.
func unexport(p *program) (body *program, entry string) {
	var text []byte
	overwrite := func(s span, with string) {
		if text == nil {
			text = []byte(p.text)
		}
		for _, t := range p.tokens[s.from:min(s.to, len(p.tokens))] {
			for at := t.start; at < t.end; at++ {
				if text[at] != '\n' {
					text[at] = ' '
				}
			}
		}
		copy(text[p.tokens[s.from].start:], with)
	}
	for i := 0; p.unmatched < 0 && i < len(p.tokens); i = p.next(i) {
		commonJS := p.is(i, "module") && p.is(i+1, ".") && p.at(i+2) == "exports" && p.is(i+3, "=") &&
			(i == 0 || p.tokens[i].startsALine || p.is(i-1, ";") || p.is(i-1, "}"))
		switch {
		case p.is(i, "import") && p.is(i+1, "type") && p.is(p.next(i+2), "from"):
			overwrite(span{i, p.next(i+2) + 2}, ";")
		case p.is(i, "declare") && p.is(i+1, "namespace") && p.is(i+3, "{"): // esbuild takes none in a function
			overwrite(span{i, p.next(i + 3)}, ";")
		case commonJS && p.isLoneName(i+4):
			entry = p.at(i + 4)
			overwrite(span{i, i + 5}, ";")
		case commonJS && p.is(i+4, "{") && p.is(i+5, "main") && !p.is(i+6, "("):
			overwrite(span{i, p.next(i + 4)}, ";")
		case commonJS:
			entry = defaultExport
			overwrite(span{i, i + 2}, "var")
			overwrite(span{i + 2, i + 3}, defaultExport)
		case !p.is(i, "export"):
		case p.is(i+1, "{") && !p.is(p.next(i+1), "from"):
			for name := i + 2; name < p.next(i+1); name++ {
				if p.is(name+1, "as") && p.is(name+2, "default") {
					entry = p.at(name)
				}
			}
			overwrite(span{i, p.next(i + 1)}, ";")
		case !p.is(i+1, "default"):
			if p.isKind(i+1, word) {
				overwrite(span{i, i + 1}, ";")
			}
		case p.declaredName(i+2) >= 0:
			entry = p.at(p.declaredName(i + 2))
			overwrite(span{i, i + 2}, ";")
		case p.isLoneName(i + 2):
			entry = p.at(i + 2)
			overwrite(span{i, i + 3}, ";")
		default:
			entry = defaultExport
			overwrite(span{i, i + 1}, "var")
			overwrite(span{i + 1, i + 2}, defaultExport+" =")
		}
	}
	if text == nil {
		return p, ""
	}
	return scan(string(text)), entry
}

// isLoneName reports whether token i is a name with which its statement ends.
func (p *program) isLoneName(i int) bool {
	return p.isKind(i, word) && p.endsValue(i) &&
		(i+1 == len(p.tokens) || p.is(i+1, ";") || p.tokens[i+1].startsALine && !p.continues(i+1))
}
