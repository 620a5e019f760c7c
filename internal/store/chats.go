package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// A Chat is a conversation with a model. Its names in JSON are those of DojOps' sessions.
type Chat struct {
	ID       string    `json:"id"`
	Name     string    `json:"name,omitempty"`
	Created  time.Time `json:"createdAt"`
	Updated  time.Time `json:"updatedAt"`
	Mode     string    `json:"mode"`
	Messages []Message `json:"messages"`
	Pinned   string    `json:"pinnedAgent,omitempty"`
	// Summary stands, for the model, in the place of the first Summarised messages.
	Summary    string `json:"summary,omitempty"`
	Summarised int    `json:"-"`
}

// A Message is one of a chat's. Its Role is user, assistant, or system for what Temper itself did.
type Message struct {
	Role       string    `json:"role"`
	Content    string    `json:"content"`
	At         time.Time `json:"timestamp"`
	Specialist string    `json:"agent,omitempty"`
}

// Chats are the conversations of `temper chat`.
type Chats struct{ db *database }

// Add stores a chat without its messages, unless the project has one of that id or name.
func (s Chats) Add(ctx context.Context, project string, c Chat) error {
	_, err := s.db.ExecContext(ctx,
		`INSERT INTO chats VALUES ($1, $2, $3, $4, $5, $6, $6, '', 0) ON CONFLICT DO NOTHING`, c.ID, project, c.Name,
		c.Mode, c.Pinned, now())
	return err
}

// Find returns the project's chat with an id or a name, or for "" all of them, the one that was last used first.
func (s Chats) Find(ctx context.Context, project, ref string) ([]Chat, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT id, name, mode, pinned, created, updated, summary, summarised,
		COALESCE(at, 0), COALESCE(role, ''), COALESCE(specialist, ''), COALESCE(content, '') FROM chats LEFT JOIN `+
		`chat_messages ON chat = id
		WHERE project = $1 AND ($2 = '' OR $2 = id OR $2 = name) ORDER BY updated DESC, id, seq`, project, ref)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	chats := []Chat{}
	for rows.Next() {
		c, m := Chat{Messages: []Message{}}, Message{}
		var created, updated, at int64
		if err := rows.Scan(&c.ID, &c.Name, &c.Mode, &c.Pinned, &created, &updated, &c.Summary, &c.Summarised, &at,
			&m.Role, &m.Specialist, &m.Content); err != nil {
			return nil, err
		}
		c.Created, c.Updated, m.At = time.UnixMilli(created).UTC(), time.UnixMilli(updated).
			UTC(), time.UnixMilli(at).UTC()
		if len(chats) == 0 || chats[len(chats)-1].ID != c.ID {
			chats = append(chats, c)
		}
		if last := &chats[len(chats)-1]; m.Role != "" {
			last.Messages = append(last.Messages, m)
		}
	}
	return chats, rows.Err()
}

// ErrNoChat is the error for a chat that has been deleted meanwhile.
var ErrNoChat = errors.New("the conversation has been deleted")

// change does work on a chat, which no other writer has meanwhile.
func (s Chats) change(ctx context.Context, id string, work func(*sql.Tx) error) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `UPDATE chats SET updated = $1 WHERE id = $2`, now(), id)
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		if err != nil {
			return err
		}
		if changed == 0 {
			return ErrNoChat
		}
		return work(tx)
	})
}

// AddMessages appends all of the messages, with no other between them, or none.
func (s Chats) AddMessages(ctx context.Context, id string, messages ...Message) error {
	return s.change(ctx, id, func(tx *sql.Tx) error {
		for _, m := range messages {
			if _, err := tx.ExecContext(ctx,
				`INSERT INTO chat_messages SELECT $1, COALESCE(MAX(seq), 0) + 1, $2, $3, $4, $5 FROM chat_messages `+
					`WHERE chat = $1`,
				id, m.At.UnixMilli(), m.Role, m.Specialist, storable(m.Content)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Label stores a chat's name and its pinned specialist.
func (s Chats) Label(ctx context.Context, c Chat) error {
	_, err := s.db.ExecContext(ctx, `UPDATE chats SET name = $1, pinned = $2 WHERE id = $3`, c.Name, c.Pinned, c.ID)
	return err
}

// Summarise stores a chat's summary, unless the messages that it is of have been cleared meanwhile.
func (s Chats) Summarise(ctx context.Context, c Chat) error {
	_, err := s.db.ExecContext(ctx, `UPDATE chats SET summary = $1, summarised = $2 WHERE id = $3
		AND EXISTS (SELECT 1 FROM chat_messages WHERE chat = $3 AND seq = $2 AND at = $4)`, storable(c.Summary),
		c.Summarised, c.ID, c.Messages[c.Summarised-1].At.UnixMilli())
	return err
}

// Clear forgets a chat's messages and its summary.
func (s Chats) Clear(ctx context.Context, id string) error {
	return s.change(ctx, id, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM chat_messages WHERE chat = $1`, id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE chats SET summary = '', summarised = 0 WHERE id = $1`, id)
		return err
	})
}

// Delete forgets a chat.
func (s Chats) Delete(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM chats WHERE id = $1`, id)
	return err
}
