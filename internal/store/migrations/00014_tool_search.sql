-- +goose Up
-- The tool_search columns hold what a client with tool search would have paid. That was not counted
-- before, so flat_only holds what was spent until now, which is compared with a flat list alone.
ALTER TABLE runs ADD COLUMN tool_search_names BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN tool_search_loads BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN tool_search_input BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN tool_search_output BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN flat_only BIGINT NOT NULL DEFAULT 0;
UPDATE runs SET flat_only = definitions + search + input + output;

ALTER TABLE totals ADD COLUMN tool_search_names BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN tool_search_loads BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN tool_search_input BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN tool_search_output BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN flat_only BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN flat_only_runs BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN tool_search_losses BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN saved_in_runs BIGINT NOT NULL DEFAULT 0;
UPDATE totals SET flat_only = definitions + search + input + output, flat_only_runs = runs;
