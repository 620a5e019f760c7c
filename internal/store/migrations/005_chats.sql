-- +goose Up
CREATE TABLE chats (
    id          TEXT PRIMARY KEY,
    project     TEXT NOT NULL,
    name        TEXT NOT NULL,
    mode        TEXT NOT NULL,
    pinned      TEXT NOT NULL,
    created     BIGINT NOT NULL,
    updated     BIGINT NOT NULL,
    -- The summary stands, for the model, in the place of so many of the first messages.
    summary     TEXT NOT NULL,
    summarised  BIGINT NOT NULL
);
CREATE INDEX chats_by_project ON chats (project, updated);
CREATE UNIQUE INDEX chats_by_name ON chats (project, name) WHERE name <> '';

CREATE TABLE chat_messages (
    chat        TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    seq         BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    role        TEXT NOT NULL,
    specialist  TEXT NOT NULL,
    content     TEXT NOT NULL,
    PRIMARY KEY (chat, seq)
);
