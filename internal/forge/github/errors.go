package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
)

// wrap adds what was being done to an error of the API's, and gives it its kind. It returns nil for nil.
func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", doing, err)
	switch code := status(err); {
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests,
		code == 0 && errors.As(err, new(*url.Error)),
		errors.As(err, new(*api.RateLimitError)), errors.As(err, new(*api.AbuseRateLimitError)):
		return forge.WithKind(forge.ErrTemporary, err)
	case code == http.StatusUnauthorized:
		return forge.WithKind(forge.ErrUnauthorized, err)
	case code == http.StatusForbidden:
		return forge.WithKind(forge.ErrForbidden, err)
	case code == http.StatusNotFound:
		return forge.WithKind(forge.ErrNotFound, err)
	case code == http.StatusUnprocessableEntity:
		return forge.WithKind(forge.ErrRejected, err)
	}
	return err
}

// status returns the code with which GitHub refused a request, or 0 for any other error.
func status(err error) int {
	if refusal, ok := errors.AsType[*api.ErrorResponse](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	return 0
}

// ignoreStatus drops an error that has one of the codes.
func ignoreStatus(err error, codes ...int) error {
	if slices.Contains(codes, status(err)) {
		return nil
	}
	return err
}
