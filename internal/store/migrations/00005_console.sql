-- +goose Up
-- A row for each setting, so that two people who change different ones never undo each other.
CREATE TABLE switches (
    -- The tenant that brought the server, or empty for one of the top level.
    tenant TEXT NOT NULL,
    server TEXT NOT NULL,
    kind   TEXT NOT NULL,
    tool   BYTEA NOT NULL,
    value  BIGINT NOT NULL,
    PRIMARY KEY (tenant, server, kind, tool)
);

-- One row, which every process polls in place of the switches.
CREATE TABLE switch_revision (revision BIGINT NOT NULL);
INSERT INTO switch_revision (revision) VALUES (0);

-- Sign-in links and sessions, by the hash of their token.
CREATE TABLE console_passes (
    hash       BYTEA PRIMARY KEY,
    kind       TEXT NOT NULL,
    key_id     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
