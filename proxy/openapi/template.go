package openapi

import "strings"

// splitTemplate takes off the query or fragment by which some documents tell two paths apart.
func splitTemplate(template string) (path, query string) {
	template, _, _ = strings.Cut(template, "#")
	path, query, _ = strings.Cut(template, "?")
	return "/" + strings.TrimPrefix(path, "/"), query
}

// variable reads what stands between braces in a path. A value may span segments in Google's {+name}
// and {name=shelves/*}, in Amazon's {name+}, and in a router's {*name}.
func variable(text string) (name string, slashes bool) {
	name, pattern, _ := strings.Cut(text, "=")
	bare := strings.Trim(name, "+*")
	return bare, bare != name || strings.Contains(pattern, "/") || pattern == "**"
}
