-- +goose Up
-- user_id is empty where there is no user. user_name is a name or email to show, and may be empty.
ALTER TABLE api_keys ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN user_name TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN user_name TEXT NOT NULL DEFAULT '';
ALTER TABLE admin_changes ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
ALTER TABLE admin_changes ADD COLUMN user_name TEXT NOT NULL DEFAULT '';

CREATE INDEX runs_by_user ON runs (user_id, at) WHERE user_id <> '';
CREATE INDEX runs_by_user_name ON runs (user_name, at) WHERE user_name <> '';
CREATE INDEX calls_by_user ON calls (user_id, at) WHERE user_id <> '';
CREATE INDEX calls_by_user_name ON calls (user_name, at) WHERE user_name <> '';
CREATE INDEX calls_by_tool ON calls (tool, at);
