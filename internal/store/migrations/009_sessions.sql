-- +goose Up
-- The browsers that are signed in to the server. A digest is of no use as a cookie.
CREATE TABLE sessions (
    digest      TEXT PRIMARY KEY,
    expires     BIGINT NOT NULL
);

-- The sign-in links that have been used, for as long as they would otherwise work.
CREATE TABLE used_links (
    digest      TEXT PRIMARY KEY,
    expires     BIGINT NOT NULL
);

-- Where a project was when it last asked a model outside any task. Its tasks, if it has any, say that too.
CREATE TABLE project_roots (
    project     TEXT PRIMARY KEY,
    root        TEXT NOT NULL
);
