-- +goose Up
-- A link is no credential: whoever opens it must still prove to be its user, with a key or at the OIDC issuer.
CREATE TABLE sign_in_links (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    server     TEXT NOT NULL,
    by_key     BOOLEAN NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (tenant, user_id, server, by_key)
);
