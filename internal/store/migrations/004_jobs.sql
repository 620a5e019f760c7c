-- +goose Up
-- What a server has accepted. The jobs of one lane are done one at a time, oldest first.
CREATE TABLE jobs (
    id          TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    lane        TEXT NOT NULL,
    -- Microseconds, as jobs can arrive within one millisecond.
    created     BIGINT NOT NULL,
    epoch       BIGINT NOT NULL,
    -- For a job that nobody holds, this is when to look at it again.
    lease_until BIGINT NOT NULL,
    cancelled   BOOLEAN NOT NULL,
    active      BOOLEAN NOT NULL,
    done        BOOLEAN NOT NULL,
    failures    BIGINT NOT NULL,
    body        TEXT NOT NULL
);
CREATE INDEX jobs_by_lane ON jobs (lane, (epoch = 0), created, id) WHERE NOT done;
CREATE INDEX jobs_by_kind ON jobs (kind, lease_until) WHERE NOT done;
CREATE UNIQUE INDEX jobs_begun ON jobs (lane) WHERE epoch > 0 AND NOT done;

-- One row, on PostgreSQL alone: what names the store, and the key with which all machines seal its audit chain.
CREATE TABLE shared (
    one         BIGINT PRIMARY KEY,
    id          TEXT NOT NULL,
    audit_key   TEXT NOT NULL
);
