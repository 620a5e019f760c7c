-- +goose Up
-- What was asked through the API or the web dashboard, and what came of it.
CREATE TABLE calls (
    id          TEXT PRIMARY KEY,
    project     TEXT NOT NULL,
    -- Microseconds, as calls can end within one millisecond.
    at          BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    body        TEXT NOT NULL
);
CREATE INDEX calls_by_project ON calls (project, at);
