package rewrite

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// expression is a word, or a list in parentheses.
type expression struct {
	word string
	list []expression
}

func parseExpressions(source string) ([]expression, error) {
	open := [][]expression{nil}
	spaced := strings.NewReplacer("(", " ( ", ")", " ) ")
	for line := range strings.Lines(source) {
		code, _, _ := strings.Cut(line, ";;")
		for word := range strings.FieldsSeq(spaced.Replace(code)) {
			next := expression{word: word}
			switch {
			case word == "(":
				open = append(open, nil)
				continue
			case word == ")" && len(open) == 1:
				return nil, fmt.Errorf("there is a ) too many in %q", line)
			case word == ")":
				next, open = expression{list: open[len(open)-1]}, open[:len(open)-1]
			}
			open[len(open)-1] = append(open[len(open)-1], next)
		}
	}
	if len(open) > 1 {
		return nil, fmt.Errorf("%d parentheses are left open", len(open)-1)
	}
	return open[0], nil
}

// head returns the word that starts a list.
func (e expression) head() string {
	if len(e.list) == 0 {
		return ""
	}
	return e.list[0].word
}

var valueTypes = map[string]byte{"i32": typeI32, "i64": typeI64, "f64": typeF64}

// plainInstructions has the instructions that take no operand but those on the stack, or a memory offset.
var plainInstructions = func() map[string]byte {
	codes := map[string]byte{}
	for first, names := range map[byte]string{
		opUnreachable: "unreachable",
		opReturn:      "return",
		opDrop:        "drop select",
		opI32Load:     "i32.load i64.load f32.load f64.load i32.load8_s i32.load8_u i32.load16_s i32.load16_u",
		opI32Store:    "i32.store i64.store f32.store f64.store i32.store8 i32.store16",
		0x45:          "i32.eqz i32.eq i32.ne i32.lt_s i32.lt_u i32.gt_s i32.gt_u i32.le_s i32.le_u i32.ge_s i32.ge_u",
		0x50:          "i64.eqz i64.eq i64.ne i64.lt_s i64.lt_u i64.gt_s i64.gt_u i64.le_s i64.le_u i64.ge_s i64.ge_u",
		0x67:          "i32.clz i32.ctz i32.popcnt i32.add i32.sub i32.mul i32.div_s i32.div_u i32.rem_s i32.rem_u",
		0x71:          "i32.and i32.or i32.xor i32.shl i32.shr_s i32.shr_u i32.rotl",
		0x7c:          "i64.add i64.sub i64.mul i64.div_s i64.div_u i64.rem_s i64.rem_u i64.and i64.or i64.xor i64.shl i64.shr_s i64.shr_u",
		opI32WrapI64:  "i32.wrap_i64",
		0xac:          "i64.extend_i32_s i64.extend_i32_u",
		0x61:          "f64.eq",
		0xa3:          "f64.div",
		0xb0:          "i64.trunc_f64_s",
		0xb9:          "f64.convert_i64_s",
		0xbd:          "i64.reinterpret_f64",
	} {
		for i, name := range strings.Fields(names) {
			codes[name] = first + byte(i)
		}
	}
	return codes
}()

// assembler writes one function.
type assembler struct {
	names     Names
	variables []string
	labels    []string
	code      []byte
	err       error
}

func (a *assembler) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// declarations reads the lists that start with the keyword, such as (param $a $b i32).
func (a *assembler) declarations(keyword string, parts []expression) (types []byte, rest []expression) {
	for ; len(parts) > 0 && parts[0].head() == keyword; parts = parts[1:] {
		words := parts[0].list[1:]
		for _, name := range words[:len(words)-1] {
			a.variables = append(a.variables, name.word)
		}
		types = append(types, slices.Repeat([]byte{valueTypes[words[len(words)-1].word]}, max(len(words)-1, 1))...)
	}
	return types, parts
}

// number returns the value of a literal, of a constant, or of a sum of them such as a+4.
func (a *assembler) number(word string) (sum int64) {
	for term := range strings.SplitSeq(word, "+") {
		n, known := a.names.Constants[term]
		if !known {
			var err error
			if n, err = strconv.ParseInt(term, 0, 64); err != nil {
				a.fail("%s is not known", term)
			}
		}
		sum += n
	}
	return sum
}

func (a *assembler) index(among []string, name string) uint32 {
	i := slices.Index(among, name)
	if i < 0 {
		a.fail("%s is not declared", name)
	}
	return uint32(i)
}

func (a *assembler) emit(code ...byte) { a.code = append(a.code, code...) }

func (a *assembler) all(expressions []expression) {
	for _, e := range expressions {
		a.one(e)
	}
}

func (a *assembler) one(e expression) {
	if strings.HasPrefix(e.word, "$") {
		a.emit(instruction(opLocalGet, a.index(a.variables, e.word))...)
		return
	}
	if e.word != "" {
		a.emit(appendInt([]byte{opI32Const}, int64(int32(a.number(e.word))))...)
		return
	}
	name, operands := e.head(), e.list[1:]
	switch name {
	case "block":
		a.block(opBlock, operands[0].word, operands[1:])
	case "loop":
		a.block(opLoop, operands[0].word, operands[1:])
	case "if":
		a.one(operands[0])
		a.block(opIf, "", operands[1:])
	case "then":
		a.all(operands)
	case "else":
		a.emit(opElse)
		a.all(operands)
	case "i64.const":
		a.emit(appendInt([]byte{opI64Const}, a.number(operands[0].word))...)
	case "br":
		a.withIndex(opBr, a.index(a.labels, operands[0].word), operands[1:])
	case "br_if":
		a.withIndex(opBrIf, a.index(a.labels, operands[0].word), operands[1:])
	case "local.set":
		a.withIndex(opLocalSet, a.index(a.variables, operands[0].word), operands[1:])
	case "local.tee":
		a.withIndex(opLocalTee, a.index(a.variables, operands[0].word), operands[1:])
	case "call":
		callee, known := a.names.Functions[strings.TrimPrefix(operands[0].word, "$")]
		if !known {
			a.fail("there is no function %s", operands[0].word)
		}
		a.withIndex(opCall, callee, operands[1:])
	default:
		a.plain(name, operands)
	}
}

func (a *assembler) withIndex(op byte, index uint32, operands []expression) {
	a.all(operands)
	a.emit(instruction(op, index)...)
}

func (a *assembler) block(op byte, label string, body []expression) {
	a.labels = slices.Insert(a.labels, 0, label)
	a.emit(op, typeEmpty)
	a.all(body)
	a.emit(opEnd)
	a.labels = a.labels[1:]
}

func (a *assembler) plain(name string, operands []expression) {
	op, known := plainInstructions[name]
	if !known {
		a.fail("%s is not an instruction", name)
	}
	if op < opI32Load || op > opLastAccess {
		a.all(operands)
		a.emit(op)
		return
	}
	var offset int64
	if word, given := strings.CutPrefix(operands[0].word, "offset="); given {
		offset, operands = a.number(word), operands[1:]
	}
	const unaligned = 0
	a.all(operands)
	a.code = binary.AppendUvarint(append(a.code, op, unaligned), uint64(offset))
}

// appendInt writes a signed LEB128.
func appendInt(out []byte, n int64) []byte {
	for n < -0x40 || n >= 0x40 {
		out = append(out, byte(n)|0x80)
		n >>= 7
	}
	return append(out, byte(n)&0x7f)
}
