package answer

import (
	"fmt"
	"slices"
	"strings"

	"codemode/catalog/texts"
)

const (
	maxNotices    = 8
	maxNoticeSize = 2000
)

// Notices are what the agent must learn beside the value, each said once.
type Notices struct {
	Texts   []string
	Omitted int
}

// Add adds a notice, unless it is there already.
func (n *Notices) Add(text string) {
	text = texts.Clip(text, maxNoticeSize)
	switch {
	case slices.Contains(n.Texts, text):
	case len(n.Texts) < maxNotices:
		n.Texts = append(n.Texts, text)
	default:
		n.Omitted++
	}
}

// beside returns the notices that a failure's text does not already hold.
func (n *Notices) beside(failure string) []string {
	news := slices.DeleteFunc(slices.Clone(n.Texts), func(text string) bool { return strings.Contains(failure, text) })
	if n.Omitted > 0 {
		news = append(news, fmt.Sprintf("%d more notices were left out.", n.Omitted))
	}
	return news
}
