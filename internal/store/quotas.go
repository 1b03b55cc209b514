package store

import (
	"context"
	"time"

	"codemode/runtime"
)

// ReadQuotas implements runtime.QuotaStore, on PostgreSQL only.
func (s *Store) ReadQuotas(ctx context.Context, tenants []string) (rows []runtime.QuotaRow, now time.Time, err error) {
	rows, err = queryAll(ctx, s, func(r row) (quota runtime.QuotaRow, err error) {
		err = r.Scan(&quota.Tenant, &quota.Version, &quota.Use, &now)
		return quota, err
	}, `SELECT tenant, COALESCE(version, 0), COALESCE(used, ''), now()
		FROM unnest($1::text[]) AS asked (tenant) LEFT JOIN quotas USING (tenant)`, tenants)
	return rows, now, err
}

// SwapQuotas implements runtime.QuotaStore, on PostgreSQL only.
func (s *Store) SwapQuotas(ctx context.Context, rows []runtime.QuotaRow) ([]string, error) {
	var tenants, uses []string
	var versions []int64
	for _, quota := range rows {
		tenants = append(tenants, quota.Tenant)
		uses = append(uses, quota.Use)
		versions = append(versions, quota.Version+1)
	}
	// All replicas lock the rows in one order, so that they cannot deadlock.
	return queryAll(ctx, s, scanColumn[string], `INSERT INTO quotas (tenant, version, used)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[]) ORDER BY 1
		ON CONFLICT (tenant) DO UPDATE SET version = excluded.version, used = excluded.used WHERE quotas.version = excluded.version - 1
		RETURNING tenant`, tenants, versions, uses)
}
