-- recount.go runs this file, and then counts all anew: from here on, a step's spending is its run's.

-- What reviewers have written on a task's lines, until it is sent to the agent.
CREATE TABLE comments (
    task_id     TEXT NOT NULL REFERENCES tasks (id),
    id          TEXT NOT NULL,
    at          BIGINT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (task_id, id)
);
