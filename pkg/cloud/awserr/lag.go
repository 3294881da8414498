package awserr

import "errors"

// LagError is a refusal that only means that AWS and its listings do not agree yet.
type LagError struct{ Err error }

func (e *LagError) Error() string { return e.Err.Error() }

// Unwrap returns the refusal.
func (e *LagError) Unwrap() error { return e.Err }

// AsLag marks err as lag if it has one of the codes, or says that a resource does not exist.
// Use it for calls that name only resources which a listing or a create call has just returned.
func AsLag(err error, codes ...string) error {
	if err != nil && (IgnoreNotFound(err) == nil || Is(err, codes...)) {
		return &LagError{Err: err}
	}
	return err
}

// IsLag reports whether AsLag has marked err.
func IsLag(err error) bool {
	_, lag := errors.AsType[*LagError](err)
	return lag
}
