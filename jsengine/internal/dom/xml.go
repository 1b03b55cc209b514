package dom

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"codemode/jsengine/internal/native"
)

// ParseXML reads well-formed XML, and returns the document in pieces.
func ParseXML(budget native.Budget, text []byte) ([][]byte, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	// The text is decoded already, whatever its declaration says, and encoding/xml refuses version 1.1.
	if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("<?xml ")) {
		copy(start, "<?XML ")
	}
	p := xmlParser{builder: newBuilder(budget), budget: budget, text: text}
	p.decoder = xml.NewDecoder(native.Reader(text, func(piece []byte) {
		budget.Hold(htmlAttributeSize * bytes.Count(piece, []byte("=")))
		budget.Spend(8 * len(piece))
	}))
	p.decoder.Entity = xml.HTMLEntity // Feeds use &nbsp; and its like without declaring them.
	if err := p.parse(); err != nil {
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		line, column := p.decoder.InputPos()
		return nil, native.SyntaxError("DOMParser: the XML is not well-formed at line %d, column %d: %.300v. "+
			`To read it leniently, parse it as "text/html"`, line, column, err)
	}
	return p.finish(), nil
}

type xmlParser struct {
	*builder
	budget  native.Budget
	text    []byte
	decoder *xml.Decoder
	open    []xml.Name

	hasRoot, hasDoctype bool
}

const maxXMLDepth = 1000

func (p *xmlParser) parse() error {
	for {
		token, err := p.decoder.RawToken()
		switch {
		case err == nil:
			err = p.take(token)
		case !errors.Is(err, io.EOF):
		case len(p.open) > 0:
			err = fmt.Errorf("the text ends inside <%s>", p.openName())
		case !p.hasRoot:
			err = errors.New("it has no element")
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (p *xmlParser) openName() string {
	name := p.open[len(p.open)-1]
	return qualified(name.Space, name.Local)
}

func (p *xmlParser) take(token xml.Token) error {
	switch t := token.(type) {
	case xml.StartElement:
		return p.start(t)
	case xml.EndElement:
		if len(p.open) == 0 {
			return fmt.Errorf("</%s> closes nothing", t.Name.Local)
		}
		if t.Name != p.open[len(p.open)-1] {
			return fmt.Errorf("<%s> is closed by </%s>", p.openName(), qualified(t.Name.Space, t.Name.Local))
		}
		p.open = p.open[:len(p.open)-1]
		p.closeElement()
	case xml.CharData:
		if len(p.open) > 0 {
			p.add(kindText, "", string(t))
		} else if len(bytes.TrimSpace(t)) > 0 {
			return fmt.Errorf("the text %s is outside the root element", native.Excerpt([]byte(t)))
		}
	case xml.Comment:
		p.add(kindComment, "", string(t))
	case xml.ProcInst:
		if t.Target != "XML" {
			p.add(kindInstruction, t.Target, string(t.Inst))
		}
	case xml.Directive:
		if p.hasRoot || p.hasDoctype {
			return errors.New("a declaration follows the document's start")
		}
		p.hasDoctype = true
		entities, err := declaredEntities(p.budget, t, p.text[p.decoder.InputOffset():])
		p.decoder.Entity = entities
		return err
	}
	return nil
}

func (p *xmlParser) start(element xml.StartElement) error {
	if len(p.open) == 0 && p.hasRoot {
		return fmt.Errorf("<%s> is a second root element, so wrap them all in one", element.Name.Local)
	}
	if len(p.open) == maxXMLDepth {
		return fmt.Errorf("it is nested more than %d levels deep", maxXMLDepth)
	}
	p.open = append(p.open, element.Name)
	p.hasRoot = true
	p.add(kindElement, p.openName(), "")
	seen := map[xml.Name]bool{}
	for _, attribute := range element.Attr {
		if seen[attribute.Name] {
			return fmt.Errorf("<%s> has the attribute %s twice", p.openName(), attribute.Name.Local)
		}
		seen[attribute.Name] = true
		p.add(kindAttribute, qualified(attribute.Name.Space, attribute.Name.Local), attribute.Value)
	}
	return nil
}
