package store

import (
	"context"
)

// SwitchKind says what a Switch sets.
type SwitchKind string

// The kinds of switch. Nothing is stored for "on", so a switch can never enable what a file disables.
const (
	ServerOff  SwitchKind = "server"
	ToolOff    SwitchKind = "tool"
	ToolBudget SwitchKind = "budget"
)

// Switch is one setting made in the console.
type Switch struct {
	// Tenant brought the server. It is empty for a server of the top level.
	Tenant string
	// Server is its name, or the proxy.Server.SwitchKey of a row that 0.1.0 stored.
	Server string
	Kind   SwitchKind
	// Tool is empty for ServerOff.
	Tool string
	// Value is the proxy.Budget of a ToolBudget.
	Value int
}

// SwitchRevision returns a number that grows with each SaveSwitches, in any process.
func (s *Store) SwitchRevision(ctx context.Context) (revision int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT revision FROM switch_revision`).Scan(&revision)
	return revision, err
}

// Switches returns all of them, in a fixed order.
func (s *Store) Switches(ctx context.Context) ([]Switch, error) {
	return queryAll(ctx, s, func(r row) (one Switch, err error) {
		var tool []byte
		err = r.Scan(&one.Tenant, &one.Server, &one.Kind, &tool, &one.Value)
		one.Tool = string(tool)
		return one, err
	}, `SELECT tenant, server, kind, tool, value FROM switches ORDER BY tenant, server, kind, tool`)
}

// SaveSwitches sets some switches and removes others, all or none. It leaves the rest as they are.
func (s *Store) SaveSwitches(ctx context.Context, set, remove []Switch) error {
	var dropped, saved [][]any
	for _, one := range remove {
		dropped = append(dropped, []any{one.Tenant, one.Server, string(one.Kind), []byte(one.Tool)})
	}
	for _, one := range set {
		saved = append(saved, []any{one.Tenant, one.Server, string(one.Kind), []byte(one.Tool), one.Value})
	}
	err := s.transactInBulk(ctx, func(tx *bulkTx) {
		// This comes first: its lock makes writers take turns, so that they cannot deadlock on the rows.
		tx.execEach(`UPDATE switch_revision SET revision = revision + 1`, [][]any{{}})
		tx.execEach(`DELETE FROM switches WHERE tenant = $1 AND server = $2 AND kind = $3 AND tool = $4`, dropped)
		tx.execEach(`INSERT INTO switches (tenant, server, kind, tool, value) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (tenant, server, kind, tool) DO UPDATE SET value = excluded.value`, saved)
	})
	if err != nil {
		return err
	}
	return s.Sync()
}
