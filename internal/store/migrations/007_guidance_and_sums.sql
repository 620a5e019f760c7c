-- recount.go runs this file, and then fills in what it adds from the rows that are there.

-- What a person has told a task. The task's body has those that it has taken in.
CREATE TABLE guidance (
    task_id     TEXT NOT NULL REFERENCES tasks (id),
    seq         BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    text        TEXT NOT NULL,
    PRIMARY KEY (task_id, seq)
);
-- True from a task's last look for guidance until its next save.
ALTER TABLE tasks ADD COLUMN closing BOOLEAN NOT NULL DEFAULT FALSE;

-- All below follows from tasks and spend, and is written in the same transactions.
ALTER TABLE tasks ADD COLUMN stage TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN class TEXT NOT NULL DEFAULT '';
CREATE INDEX tasks_by_time ON tasks (created DESC, run, id);
CREATE INDEX tasks_by_stage ON tasks (stage, created);
CREATE INDEX tasks_by_project_and_stage ON tasks (project, stage, created);

CREATE TABLE tallies (
    project     TEXT NOT NULL,
    class       TEXT NOT NULL,
    tasks       BIGINT NOT NULL,
    PRIMARY KEY (project, class)
);

CREATE TABLE sums (
    facet       TEXT NOT NULL,
    label       TEXT NOT NULL,
    project     TEXT NOT NULL,
    billed      DOUBLE PRECISION NOT NULL,
    estimated   DOUBLE PRECISION NOT NULL,
    input       BIGINT NOT NULL,
    output      BIGINT NOT NULL,
    tasks       BIGINT NOT NULL,
    latest      BIGINT NOT NULL,
    PRIMARY KEY (facet, label, project)
);
CREATE INDEX task_sums_by_time ON sums (facet, latest) WHERE facet = 'task';
CREATE INDEX task_sums_by_project ON sums (facet, project, latest) WHERE facet = 'task';

-- What was billed in each quarter of an hour. No time zone puts midnight within one.
CREATE TABLE quarters (
    at          BIGINT PRIMARY KEY,
    billed      DOUBLE PRECISION NOT NULL
);
