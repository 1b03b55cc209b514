-- +goose Up
-- Migration 7, in migrate_blocks.go, has moved every block into runs and calls.
DROP TABLE history;
