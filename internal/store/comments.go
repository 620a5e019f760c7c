package store

import (
	"context"
	"encoding/json"

	"temper/internal/task"
)

// Comments are what reviewers have written on tasks' lines, and not sent yet.
type Comments struct{ db *database }

// Put stores a comment on a task, in the place of any that has its id.
func (s Comments) Put(ctx context.Context, taskID string, c task.Comment) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	const insert = `INSERT INTO comments VALUES ($1, $2, $3, $4) ON CONFLICT (task_id, id) DO UPDATE SET body = $4`
	_, err = s.db.ExecContext(ctx, insert, taskID, storable(c.ID), now(), string(body))
	return err
}

// List returns a task's comments, oldest first.
func (s Comments) List(ctx context.Context, taskID string) ([]task.Comment, error) {
	bodies, err := s.db.texts(ctx, `SELECT body FROM comments WHERE task_id = $1 ORDER BY at, id`, taskID)
	if err != nil {
		return nil, err
	}
	comments := make([]task.Comment, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal([]byte(body), &comments[i]); err != nil {
			return nil, err
		}
	}
	return comments, nil
}

// Remove forgets a comment, if it is there.
func (s Comments) Remove(ctx context.Context, taskID, id string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM comments WHERE task_id = $1 AND id = $2`, taskID, storable(id))
	return err
}
