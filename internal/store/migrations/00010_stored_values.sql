-- +goose Up
-- A stored value is a row of kept_results. Its key outlives it, so that a load can say that it was dropped.
CREATE TABLE stored_keys (
    scope      TEXT NOT NULL,
    name       BYTEA NOT NULL,
    tenant     TEXT NOT NULL,
    result     TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (scope, name)
);

-- The sum of a tenant's kept results. Offsets cannot give it, since a replaced value leaves a hole.
-- It is only a cache: a missing row is worked out again.
CREATE TABLE kept_totals (
    tenant TEXT PRIMARY KEY,
    size   BIGINT NOT NULL
);
