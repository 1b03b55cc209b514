package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// State describes the world from its records, one fact a line, in a fixed order. Two worlds in
// which the same things were done give the same text.
func (w *World) State() (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var b strings.Builder

	tickets, err := load[tracker](w, ticketRecord)
	if err != nil {
		return "", err
	}
	for _, id := range slices.Sorted(maps.Keys(*tickets)) {
		file := (*tickets)[id]
		fmt.Fprintf(&b, "ticket %d: %s, %d comments\n", id, file.Ticket.Status, len(file.Comments))
	}

	for _, name := range []string{workFolder, shareFolder} {
		err := w.folder(name).walk(".", func(path, content string) error {
			fmt.Fprintf(&b, "%s %s: %d bytes, %s\n", name, path, len(content), digest(content)[:12])
			return nil
		})
		if err != nil {
			return "", err
		}
	}

	repo, err := load[repository](w, gitRecord)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&b, "head: %s\n", repo.head().Hash)
	for _, c := range slices.Backward(repo.history(repo.Pushed[repo.Branch])) {
		fmt.Fprintf(&b, "pushed: %s (%s)\n", c.Message, c.Hash)
	}

	builds, err := load[buildServer](w, buildRecord)
	if err != nil {
		return "", err
	}
	for _, built := range builds.Builds {
		fmt.Fprintf(&b, "build %s #%d: %s\n", built.Job, built.Number, built.Status)
	}
	return b.String(), nil
}
