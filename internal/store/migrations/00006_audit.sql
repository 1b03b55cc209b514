-- +goose Up
-- Times are Unix milliseconds, and lengths of time are nanoseconds.
CREATE TABLE runs (
    id               TEXT PRIMARY KEY,
    tenant           TEXT NOT NULL,
    caller           TEXT NOT NULL,
    -- done, failed, or unfinished for a run that has made calls and whose end nobody has reported.
    status           TEXT NOT NULL,
    -- When the run ended. For an unfinished one, the last that is known of it.
    at               BIGINT NOT NULL,
    duration         BIGINT NOT NULL,
    -- About the bytes that the run takes, with its calls.
    size             BIGINT NOT NULL,
    cpu              BIGINT NOT NULL,
    queue            BIGINT NOT NULL,
    truncated        BOOLEAN NOT NULL,
    definitions      BIGINT NOT NULL,
    search           BIGINT NOT NULL,
    input            BIGINT NOT NULL,
    output           BIGINT NOT NULL,
    flat_definitions BIGINT NOT NULL,
    flat_input       BIGINT NOT NULL,
    flat_output      BIGINT NOT NULL,
    error            TEXT NOT NULL,
    script           TEXT NOT NULL,
    answer           TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (at);
CREATE INDEX runs_by_tenant ON runs (tenant, at, size);

CREATE TABLE calls (
    run           TEXT NOT NULL,
    number        BIGINT NOT NULL,
    tenant        TEXT NOT NULL,
    caller        TEXT NOT NULL,
    -- server/tool, or empty when the script named a tool that does not exist.
    tool          TEXT NOT NULL,
    -- When the call began, and how long after its run's start that was.
    at            BIGINT NOT NULL,
    start         BIGINT NOT NULL,
    duration      BIGINT NOT NULL,
    -- 0: not sent yet. 1: sent, with no answer yet. 2: the outcome is final. It never goes back.
    stage         BIGINT NOT NULL,
    outcome       TEXT NOT NULL,
    gate          TEXT NOT NULL,
    arg_tokens    BIGINT NOT NULL,
    result_tokens BIGINT NOT NULL,
    error         TEXT NOT NULL,
    args          TEXT NOT NULL,
    PRIMARY KEY (run, number)
);
CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX calls_by_tenant ON calls (tenant, at);
CREATE INDEX calls_refused ON calls (at) WHERE outcome = 'refused';

-- How many of a caller's runs called a tool with success, for each day in UTC.
CREATE TABLE tool_use (
    tenant TEXT NOT NULL,
    caller TEXT NOT NULL,
    day    BIGINT NOT NULL,
    tool   TEXT NOT NULL,
    runs   BIGINT NOT NULL,
    PRIMARY KEY (tenant, caller, day, tool)
);
CREATE INDEX tool_use_by_day ON tool_use (day);
