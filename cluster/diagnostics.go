package cluster

import (
	"errors"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Position is the location of a value in the input.
type Position struct {
	// File is a file name, or the command-line flag of a [Request] field, such as "--set seed=3".
	File string
	// Line is 1-based. It is 0 if the line is unknown or the input has no lines.
	Line int
}

// String returns "file:line", or only the file if Line is 0.
func (p Position) String() string { return source.Position(p).String() }

// Warning is a problem in the input that does not prevent a run.
type Warning struct {
	Position Position
	Text     string
}

// String returns "file:line: text", with control characters escaped.
func (w Warning) String() string {
	return source.Warning{Position: source.Position(w.Position), Text: w.Text}.String()
}

func convertWarning(warning source.Warning) Warning {
	return Warning{Position: Position(warning.Position), Text: warning.Text}
}

// InputError reports invalid input, or an expectation that is false. Use [errors.As] to find it.
type InputError struct {
	Position Position
	Cause    error

	original error // The internal error, which may add context to Position and Cause.
}

// Error returns "file:line: cause", with control characters escaped.
func (e *InputError) Error() string {
	if e.original != nil {
		return e.original.Error()
	}
	return (&source.Error{Position: source.Position(e.Position), Cause: e.Cause}).Error()
}

// Unwrap returns the cause.
func (e *InputError) Unwrap() error { return e.Cause }

// convertError returns an *InputError with the message of err if err is about the input, and err itself otherwise.
func convertError(err error) error {
	inputErr, ok := errors.AsType[*source.Error](err)
	if !ok {
		return err
	}
	return &InputError{Position: Position(inputErr.Position), Cause: inputErr.Cause, original: err}
}
