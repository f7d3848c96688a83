// Package source is the entry point for all input. It provides source positions, errors and warnings that carry
// a position, and a FileSet that records the files that are read, so that the same input can be archived and loaded
// later or in another process.
//
// It imports no other yarnlab package.
package source

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Position is the location of a value in the input.
type Position struct {
	// File is a file name, or a command-line flag such as "--set seed=3".
	File string `json:"file,omitempty"`
	// Line is 1-based. It is 0 if the line is unknown or the input has no lines.
	Line int `json:"line,omitempty"`
}

// String returns "file:line", or only the file if Line is 0.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// formatMessage prefixes message with the position. Messages may quote the input, so control characters are escaped
// to keep a terminal from interpreting them.
func (p Position) formatMessage(message string) string {
	if p.File != "" {
		message = p.String() + ": " + message
	}
	var escaped strings.Builder
	for _, character := range message {
		if unicode.IsControl(character) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(character), "'"))
		} else {
			escaped.WriteRune(character)
		}
	}
	return escaped.String()
}

// Error reports invalid user input. A command that fails with an Error exits with status 2.
type Error struct {
	Position Position
	Cause    error
}

// Errorf returns an *Error at position, which may be zero. format may contain %w.
func Errorf(position Position, format string, args ...any) error {
	return &Error{Position: position, Cause: fmt.Errorf(format, args...)}
}

// WrapWithPosition wraps err in an *Error at position. It returns err unchanged if err is nil or already has
// a position.
func WrapWithPosition(position Position, err error) error {
	if err == nil {
		return nil
	}
	if inputErr, ok := errors.AsType[*Error](err); ok && inputErr.Position.File != "" {
		return err
	}
	return &Error{Position: position, Cause: err}
}

// IsInputError reports whether err is or wraps an *Error.
func IsInputError(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Error returns "file:line: cause", with control characters escaped.
func (e *Error) Error() string { return e.Position.formatMessage(e.Cause.Error()) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }
