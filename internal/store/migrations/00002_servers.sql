-- +goose Up
-- In each table, server is a hash of the server's name with its command or URL.
CREATE TABLE listings (
    tenant    TEXT NOT NULL,
    server    TEXT NOT NULL,
    settings  TEXT NOT NULL,
    listed_at BIGINT NOT NULL,
    listing   BYTEA NOT NULL,
    PRIMARY KEY (tenant, server)
);

CREATE INDEX listings_by_age ON listings (listed_at);

CREATE TABLE shapes (
    tenant TEXT NOT NULL,
    server TEXT NOT NULL,
    tool   BYTEA NOT NULL,
    shape  BYTEA NOT NULL,
    PRIMARY KEY (tenant, server, tool)
);

CREATE TABLE gate_credits (
    tenant     TEXT NOT NULL,
    caller     TEXT NOT NULL,
    gate       TEXT NOT NULL,
    run        TEXT NOT NULL,
    granted_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (tenant, caller, gate)
);

CREATE INDEX gate_credits_by_expiry ON gate_credits (expires_at);

CREATE TABLE credentials (
    tenant TEXT NOT NULL,
    server TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (tenant, server)
);
