package store

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// conditions build a WHERE clause from the filters that are set, so that the database can use an index.
type conditions struct {
	clauses []string
	args    []any
}

// add takes a clause with a question mark for each argument.
func (c *conditions) add(clause string, args ...any) {
	c.clauses = append(c.clauses, c.bind(clause, args...))
}

// bind takes the arguments of any part of the statement, and returns that part with their numbers.
func (c *conditions) bind(part string, args ...any) string {
	for _, arg := range args {
		c.args = append(c.args, arg)
		part = strings.Replace(part, "?", fmt.Sprint("$", len(c.args)), 1)
	}
	return part
}

// list binds the values for an IN.
func (c *conditions) list(values []string) string {
	first := len(c.args) + 1
	for _, value := range values {
		c.args = append(c.args, value)
	}
	return "(" + parameters(first, len(values)) + ")"
}

// equal adds nothing for an empty name.
func (c *conditions) equal(column, name string) {
	if name != "" {
		c.add(column+" = ?", storableName(name))
	}
}

// user matches a user's id or name, and adds nothing for an empty one.
func (c *conditions) user(name string) {
	if name != "" {
		c.add(c.isUser(name))
	}
}

// isUser binds a user's id or name. The tests for an empty column let the database use its partial indexes.
func (c *conditions) isUser(name string) string {
	return c.bind("(user_id = ? AND user_id <> '' OR user_name = ? AND user_name <> '')", storableName(name), storableName(name))
}

// between includes since, and not until. Either may be zero.
func (c *conditions) between(column string, since, until time.Time) {
	if !since.IsZero() {
		c.add(column+" >= ?", millis(since))
	}
	if !until.IsZero() {
		c.add(column+" < ?", millis(until))
	}
}

func (c *conditions) String() string {
	if len(c.clauses) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.clauses, " AND ")
}

func pageSize(limit int) int {
	const standard = 50
	return cmp.Or(min(max(limit, 0), math.MaxInt32), standard)
}
