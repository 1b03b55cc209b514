-- +goose Up
-- What the latest request to resume a run in another process came with. It holds no header's value.
ALTER TABLE long_runs ADD COLUMN resumption BYTEA;
