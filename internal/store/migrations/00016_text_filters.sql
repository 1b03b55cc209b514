-- +goose Up
-- A row stands for the runs that ended from first_at on, and before end_at.
CREATE TABLE text_filters (
    first_at BIGINT PRIMARY KEY,
    end_at   BIGINT NOT NULL,
    -- Counts the writes that reached those runs after the row was made. Each of them clears bits.
    changes  BIGINT NOT NULL,
    -- A Bloom filter of the runs' texts, or NULL until it is built.
    bits     BYTEA
);
