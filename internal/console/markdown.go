package console

import "codemode/internal/console/prose"

// setMarkdown parses a text for the page, which has no Markdown library of its own.
func (c *Console) setMarkdown(r *request) (any, error) {
	var given struct{ Text string }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	return prose.Set(given.Text), nil
}
