package qjs

func (in *Instance) stringReplace(this Value, args arguments) Value {
	return in.replace(this, args, false)
}

func (in *Instance) stringReplaceAll(this Value, args arguments) Value {
	return in.replace(this, args, true)
}

// mostCallbacks bounds callbacks within callbacks, which use Go's stack.
const mostCallbacks = 4

func (in *Instance) replace(this Value, args arguments, all bool) Value {
	var buffer [64]byte
	t, isText := in.textOf(this)
	s, isSearch := in.searchOf(in.argument(args, 0), t, buffer[:])
	replacement := in.argument(args, 1)
	template, isTemplate := in.textOf(replacement)
	isCallback := in.classOf(replacement) == classFunction && in.callbacks < mostCallbacks
	global := s.flags&regExpGlobal != 0
	if !isText || !isSearch || !isTemplate && !isCallback || s.flags&regExpNamedGroups != 0 || all && s.program != nil && !global {
		return declined
	}
	if global {
		in.setLastIndex(s.regExp, 0)
	}
	if !in.next(&s, t, 0) {
		return in.Dup(t.value())
	}
	b, copied := in.newTextBuilder(), 0
	for more := true; more; more = (all || global) && in.next(&s, t, s.after()) {
		b.add(t.part(copied, s.start))
		copied = s.end
		if isTemplate {
			in.expand(&b, template, t, &s)
		} else if !in.addCallbackResult(&b, replacement, t, &s) {
			return Thrown
		}
	}
	b.add(t.part(copied, t.len()))
	return b.finish()
}

// expand adds a replacement, with what each of its $ patterns stands for.
func (in *Instance) expand(b *textBuilder, template, t text, s *search) {
	copied := 0
	for i := 0; i+1 < template.len(); i++ {
		if in.Spend(1); template.unit(i) != '$' {
			continue
		}
		var part text
		size := 2
		switch template.unit(i + 1) {
		case '$':
			part = template.part(i, i+1)
		case '&':
			part = t.part(s.start, s.end)
		case '`':
			part = t.part(0, s.start)
		case '\'':
			part = t.part(s.end, t.len())
		default:
			var capture int
			capture, size = captureNumber(template, i, s.captureCount())
			if capture == 0 {
				continue
			}
			if end := in.matcher.Captures[2*capture+1]; end >= 0 {
				part = t.part(in.matcher.Captures[2*capture], end)
			}
		}
		b.add(template.part(copied, i))
		b.add(part)
		copied = i + size
		i = copied - 1
	}
	b.add(template.part(copied, template.len()))
}

// captureNumber reads the $1 or $12 at a position. It returns 0 if that names no capture.
func captureNumber(template text, at, captureCount int) (capture, size int) {
	for i, number := at+1, 0; i < min(at+3, template.len()); i++ {
		digit := template.unit(i) - '0'
		if digit < 0 || digit > 9 {
			break
		}
		number = 10*number + digit
		if number < captureCount {
			capture, size = number, i-at+1
		}
	}
	return capture, size
}

// addCallbackResult returns false if JavaScript threw.
func (in *Instance) addCallbackResult(b *textBuilder, callback Value, t text, s *search) bool {
	var room [8]Value
	args := append(room[:0], in.substring(t, s.start, s.end))
	for i := 1; i < s.captureCount(); i++ {
		args = append(args, in.capture(t, i))
	}
	in.hold(len(b.chars))
	in.callbacks++
	result := in.Call(callback, append(args, smallInt(s.start), t.value())...)
	if result != Thrown && result.tag() != tagString {
		converted := Value(in.callContext(fnToString, uint64(result)))
		in.Free(result)
		result = converted
	}
	in.callbacks--
	in.hold(-len(b.chars))
	in.freeAll(args)
	replacement, ok := in.flatText(result)
	b.add(replacement)
	in.Free(result)
	return ok
}
