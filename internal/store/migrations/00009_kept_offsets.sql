-- +goose Up
-- A tenant's kept results are counted as if they lay end to end, oldest first. The quota then needs
-- only the end of the newest, instead of a sum over all of them.
ALTER TABLE kept_results ADD COLUMN starts_at BIGINT NOT NULL DEFAULT 0;
UPDATE kept_results SET starts_at = laid.starts_at FROM (
    SELECT run, SUM(size) OVER (PARTITION BY tenant ORDER BY expires_at, run) - size AS starts_at FROM kept_results
) AS laid WHERE laid.run = kept_results.run;
DROP INDEX kept_results_by_tenant;
CREATE INDEX kept_results_by_offset ON kept_results (tenant, starts_at, size);
CREATE INDEX kept_results_by_expiry ON kept_results (expires_at);
