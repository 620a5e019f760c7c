package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
)

func toReview(review *api.PullReview) forge.Review {
	// A review's text is a comment, whose id is only in its address.
	_, ref, _ := strings.Cut(review.HTMLURL, "#issuecomment-")
	return forge.Review{
		ID: review.ID, Author: loginOf(review.Reviewer), Body: review.Body, URL: review.HTMLURL,
		Commit: review.CommitID, Submitted: review.Submitted, Ref: ref,
		Approves:        review.State == api.ReviewStateApproved && !review.Dismissed,
		RequestsChanges: review.State == api.ReviewStateRequestChanges && !review.Dismissed,
	}
}

// submitted returns the reviews, without those that have only been begun or asked for.
func (r *repo) submitted(ctx context.Context, number int) ([]*api.PullReview, error) {
	reviews, err := collect(func(page api.ListOptions) ([]*api.PullReview, *api.Response, error) {
		options := api.ListPullReviewsOptions{ListOptions: page}
		return r.client(ctx).ListPullReviews(r.Owner, r.Repo, int64(number), options)
	})
	return slices.DeleteFunc(reviews, func(review *api.PullReview) bool {
		return review.State == api.ReviewStatePending || review.State == api.ReviewStateRequestReview
	}), wrap("list the reviews", err)
}

func (r *repo) Reviews(ctx context.Context, number int) (all []forge.Review, _ error) {
	reviews, err := r.submitted(ctx, number)
	for _, review := range reviews {
		all = append(all, toReview(review))
	}
	return all, err
}

func (r *repo) postReview(ctx context.Context, number int, review api.CreatePullReviewOptions) (forge.Review, error) {
	review.State = api.ReviewStateComment
	posted, _, err := r.client(ctx).CreatePullReview(r.Owner, r.Repo, int64(number), review)
	if err != nil {
		return forge.Review{}, wrap("post a review", err)
	}
	return toReview(posted), nil
}

func (r *repo) AddReview(
	ctx context.Context, number int, commit, body string, comments []forge.LineComment,
) (forge.Review, error) {
	review := api.CreatePullReviewOptions{CommitID: commit, Body: body}
	for _, c := range comments {
		review.Comments = append(review.Comments,
			api.CreatePullReviewComment{Path: c.Path, Body: c.Body, NewLineNum: int64(c.Line)})
	}
	return r.postReview(ctx, number, review)
}

// placeFormat is that of a thread's Ref: the line of the old side and of the new.
const placeFormat = "%d %d"

// Threads puts the comments on one line together, as Gitea's pages do. It has no other link between them.
func (r *repo) Threads(ctx context.Context, number int) (threads []forge.Thread, _ error) {
	reviews, err := r.submitted(ctx, number)
	if err != nil {
		return nil, err
	}
	var comments []*api.PullReviewComment
	for _, review := range reviews {
		if review.CodeCommentsCount == 0 {
			continue
		}
		more, _, err := r.client(ctx).ListPullReviewComments(r.Owner, r.Repo, int64(number), review.ID)
		if err != nil {
			return nil, wrap("list the review comments", err)
		}
		comments = append(comments, more...)
	}
	slices.SortFunc(comments, func(a, b *api.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	threadAt := map[string]int{}
	for _, c := range comments {
		place := fmt.Sprint(c.OldLineNum, c.LineNum, c.Path)
		at, known := threadAt[place]
		if !known {
			at, threadAt[place] = len(threads), len(threads)
			threads = append(threads, forge.Thread{
				Ref: fmt.Sprintf(placeFormat, c.OldLineNum, c.LineNum), Path: c.Path,
				Line: int(cmp.Or(c.LineNum, c.OldLineNum)), Hunk: c.DiffHunk, Resolved: c.Resolver != nil,
			})
		}
		threads[at].Comments = append(threads[at].Comments, forge.Comment{
			ID: c.ID, Author: loginOf(c.Reviewer), Body: c.Body, URL: c.HTMLURL, Created: c.Created, Updated: c.Updated,
			Ref: commentRef(c.ID), ByApp: isActions(c.Reviewer), Review: c.ReviewID,
		})
	}
	return threads, nil
}

// Reply comments on the thread's line.
func (r *repo) Reply(ctx context.Context, number int, thread forge.Thread, body string) error {
	comment := api.CreatePullReviewComment{Path: thread.Path, Body: body}
	if _, err := fmt.Sscanf(thread.Ref, placeFormat, &comment.OldLineNum, &comment.NewLineNum); err != nil {
		return fmt.Errorf("find the thread's line: %w", err)
	}
	_, err := r.postReview(ctx, number, api.CreatePullReviewOptions{Comments: []api.CreatePullReviewComment{comment}})
	return err
}

// Resolve does nothing up to Gitea 1.25, whose API cannot.
func (r *repo) Resolve(ctx context.Context, thread forge.Thread) error {
	_, err := r.client(ctx).ResolvePullReviewComment(r.Owner, r.Repo, thread.Comments[0].ID)
	return wrap("resolve a thread",
		ignoreStatus(err, http.StatusMethodNotAllowed, http.StatusNotFound, http.StatusForbidden))
}
