-- +goose Up
-- What the replicas together use of a tenant's limits.runs and limits.rate, as JSON. SQLite's stays empty.
CREATE TABLE quotas (
    tenant  TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    used    TEXT NOT NULL
);
