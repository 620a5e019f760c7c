package forge

import (
	"net/http"
	"slices"
	"strings"
)

// Reactions returns those on a comment or a review, such as "eyes" and "+1".
func (r *Repo) Reactions(id int64) []string {
	defer r.hub.lock()()
	return slices.Clone(r.hub.reactions[id])
}

func (s *Server) addReaction(id int64, content string) (isNew bool) {
	isNew = !slices.Contains(s.reactions[id], content)
	if isNew {
		s.reactions[id] = append(s.reactions[id], content)
	}
	return isNew
}

func (c *call) react() reply {
	id := c.id("comment_id")
	switch isInline := strings.Contains(c.request.URL.Path, "/pulls/comments/"); {
	case c.issue != nil:
		id = c.issue.id
	case isInline && find(c.repo.inline, func(one *ReviewComment) bool { return one.ID == id }) == nil,
		!isInline && c.repo.comment(id) == nil:
		return notFound()
	}
	var ask struct{ Content string }
	c.decode(&ask)
	answer := ok(identity("REA", id).with(object{
		"user": c.showUser(c.token.Login), "content": ask.Content, "created_at": longAgo,
	}))
	if c.addReaction(id, ask.Content) {
		answer.status = http.StatusCreated
	}
	return answer
}

// reactToReview is in GraphQL alone.
func (c *call) reactToReview(query, id string) reply {
	for _, r := range c.repos {
		review := find(r.reviews, func(review *Review) bool { return nodeID("PRR", review.ID) == id })
		for word, content := range map[string]string{"EYES": "eyes", "THUMBS_UP": "+1"} {
			if review != nil && strings.Contains(query, word) {
				c.addReaction(review.ID, content)
				return ok(object{"data": object{"addReaction": object{"clientMutationId": nil}}})
			}
		}
	}
	return noNode(id)
}
