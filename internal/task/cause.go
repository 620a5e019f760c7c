package task

import "context"

// CauseOr returns why ctx has ended, or err if it has not. An interrupted call's own error, such as
// "signal: killed", says less than the cause does.
func CauseOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}
