-- +goose Up
-- A run has at most one pending approval and one open question, so each lives in the run's row,
-- and every change of state is one atomic statement.
CREATE TABLE long_runs (
    id               TEXT PRIMARY KEY,
    tenant           TEXT NOT NULL,
    caller           TEXT NOT NULL,
    version          BIGINT NOT NULL,
    status           TEXT NOT NULL,
    expires_at       BIGINT NOT NULL,
    lease_until      BIGINT NOT NULL,
    cancel_requested BIGINT NOT NULL DEFAULT 0,
    size             BIGINT NOT NULL,
    approval_id      TEXT UNIQUE,
    approval_until   BIGINT NOT NULL,
    decision         TEXT NOT NULL DEFAULT '',
    question_handle  TEXT UNIQUE,
    question         BYTEA,
    reply            BYTEA,
    approval         BYTEA,
    answer           BYTEA,
    journal          BYTEA,
    snapshot         BYTEA
);
CREATE INDEX long_runs_by_expiry ON long_runs (expires_at);
CREATE INDEX long_runs_by_approval ON long_runs (approval_until, tenant, size);

CREATE TABLE kept_results (
    run        TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    caller     TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    is_json    BIGINT NOT NULL,
    value      BYTEA NOT NULL
);
CREATE INDEX kept_results_by_tenant ON kept_results (tenant, expires_at, run, size);
