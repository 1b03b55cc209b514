package calls

import "slices"

// lane keeps the order of a run's calls to one server. Calls leave it from the front only.
type lane struct {
	server  string
	waiting []*Call
	// out counts the calls that have left and not settled. A held call is one, so those behind it park with it.
	out int
	// alone is set when the latest of them must have the server to itself.
	alone bool
}

// open reports whether the call at the front may leave.
func (l *lane) open() bool {
	if len(l.waiting) == 0 || l.waiting[0].order == nil {
		return false
	}
	order := l.waiting[0].order
	return l.out == 0 || !l.alone && !order.Alone && (order.Limit == 0 || l.out < order.Limit)
}

// lanes are those that have a call waiting or out.
type lanes []*lane

// join puts a call at the back of its server's lane.
func (ls *lanes) join(c *Call, server string) {
	at := slices.IndexFunc(*ls, func(l *lane) bool { return l.server == server })
	if at < 0 {
		at = len(*ls)
		*ls = append(*ls, &lane{server: server})
	}
	c.lane = (*ls)[at]
	c.lane.waiting = append(c.lane.waiting, c)
}

// next takes out the earliest call that may leave, or returns nil.
func (ls *lanes) next() *Call {
	var first *lane
	for _, l := range *ls {
		if l.open() && (first == nil || l.waiting[0].ID < first.waiting[0].ID) {
			first = l
		}
	}
	if first == nil {
		return nil
	}
	c := first.waiting[0]
	first.waiting = first.waiting[1:]
	first.out++
	first.alone = c.order.Alone
	return c
}

// leave forgets a call that has settled. One whose order was never found is still waiting.
func (ls *lanes) leave(c *Call) {
	l := c.lane
	switch {
	case l == nil:
		return
	case c.order == nil:
		l.waiting = slices.DeleteFunc(l.waiting, func(other *Call) bool { return other == c })
	default:
		l.out--
	}
	if l.out == 0 && len(l.waiting) == 0 {
		*ls = slices.DeleteFunc(*ls, func(other *lane) bool { return other == l })
	}
}
