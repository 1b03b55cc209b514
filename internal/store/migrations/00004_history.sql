-- +goose Up
-- A row holds a block of one tenant's runs, since a row for each run would cost more than a small
-- run does. The other columns say which blocks a query has to open.
CREATE TABLE history (
    id       BIGINT PRIMARY KEY,
    tenant   TEXT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at  BIGINT NOT NULL,
    -- The kinds of run that the block holds, as bits.
    kinds    BIGINT NOT NULL,
    size     BIGINT NOT NULL,
    -- The ids of the runs, each between spaces.
    run_ids  TEXT NOT NULL,
    -- The runs as lines of JSON, compressed with Snappy.
    runs     BYTEA NOT NULL
);
CREATE INDEX history_by_time ON history (last_at, id);
CREATE INDEX history_by_tenant ON history (tenant, last_at, id, size);

CREATE TABLE totals (
    tenant           TEXT NOT NULL,
    hour             BIGINT NOT NULL,
    runs             BIGINT NOT NULL,
    failed           BIGINT NOT NULL,
    losses           BIGINT NOT NULL,
    calls            BIGINT NOT NULL,
    searches         BIGINT NOT NULL,
    misses           BIGINT NOT NULL,
    definitions      BIGINT NOT NULL,
    search           BIGINT NOT NULL,
    input            BIGINT NOT NULL,
    output           BIGINT NOT NULL,
    flat_definitions BIGINT NOT NULL,
    flat_input       BIGINT NOT NULL,
    flat_output      BIGINT NOT NULL,
    PRIMARY KEY (hour, tenant)
);

-- The audit log's runs, calls and refusals are read from the history.
CREATE TABLE admin_changes (
    at      BIGINT NOT NULL,
    -- Orders the changes of one millisecond.
    nanos   BIGINT NOT NULL,
    tenant  TEXT NOT NULL,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL,
    run     TEXT NOT NULL
);
CREATE INDEX admin_changes_by_time ON admin_changes (at, nanos);
