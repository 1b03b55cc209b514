package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"codemode/catalog/internal/rank"
	"codemode/catalog/internal/typescript"
)

const maxResourceHits = 3

// askingWords say nothing of which resource is meant.
var askingWords = []string{"get", "read", "show", "find", "list", "fetch", "open", "resource"}

// Resource is something that codemode.read gets from a server.
type Resource struct {
	URI   string `json:"uri"`
	About string `json:"about,omitempty"`
	// Template is set when the URI has parts in braces to fill in.
	Template bool `json:"template,omitempty"`
}

// resourceSection lists a server's resources, with up to so many bytes on each.
func resourceSection(server *Server, bytes int) string {
	var lines []string
	unlisted, fill := server.ResourceCount, ""
	for _, resource := range server.Resources {
		lines = append(lines, entry(typescript.OneLine(resource.URI), brief(resource.About, bytes)))
		if resource.Template {
			fill = ", with each {part} filled in"
		} else {
			unlisted--
		}
	}
	if unlisted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", unlisted))
	}
	return section(fmt.Sprintf("Resources; in a script, codemode.read(%s, URI) reads one%s:", typescript.Quote(server.Name), fill), lines)
}

// resourceHits lists the few resources that have the most of a query's words, and more than half.
func (c *Catalog) resourceHits(query string, only *Server) string {
	type match struct {
		line  string
		words int
	}
	var matches []match
	wanted := sync.OnceValue(func() map[string]bool {
		words := singulars(query)
		maps.DeleteFunc(words, func(word string, _ bool) bool { return slices.Contains(askingWords, word) })
		return words
	})
	for _, server := range c.source.Servers {
		if len(server.Resources) == 0 || only != nil && only != server {
			continue
		}
		for i, words := range c.servers[server.Name].resourceWords() {
			count := 0
			for word := range words {
				if wanted()[word] {
					count++
				}
			}
			if resource := server.Resources[i]; 2*count > len(wanted()) {
				call := fmt.Sprintf("codemode.read(%s, %s)", typescript.Quote(server.Name), typescript.Quote(resource.URI))
				matches = append(matches, match{entry(call, brief(resource.About, 100)), count})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.words, a.words) })
	var lines []string
	for _, m := range matches[:min(len(matches), maxResourceHits)] {
		lines = append(lines, m.line)
	}
	return section("Resources that match:", lines)
}

// resourceWords returns the words of each of the server's resources.
func (s *serverTools) resourceWords() []map[string]bool {
	s.resourcesOnce.Do(func() {
		for _, resource := range s.Resources {
			s.wordsOfResources = append(s.wordsOfResources, singulars(s.Name, resource.URI, resource.About))
		}
	})
	return s.wordsOfResources
}

func singulars(phrases ...string) map[string]bool {
	words := map[string]bool{}
	for word := range rank.CountWords(phrases) {
		words[strings.TrimSuffix(word, "s")] = true
	}
	return words
}
