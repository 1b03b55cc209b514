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
	for _, arg := range args {
		c.args = append(c.args, arg)
		clause = strings.Replace(clause, "?", fmt.Sprint("$", len(c.args)), 1)
	}
	c.clauses = append(c.clauses, clause)
}

// equal adds nothing for an empty name.
func (c *conditions) equal(column, name string) {
	if name != "" {
		c.add(column+" = ?", storableName(name))
	}
}

// user matches a user's id or name, and adds nothing for an empty one. The tests for an empty
// column let the database use its partial indexes.
func (c *conditions) user(name string) {
	if name != "" {
		c.add("(user_id = ? AND user_id <> '' OR user_name = ? AND user_name <> '')", storableName(name), storableName(name))
	}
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
