package cmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// exitSignalBase plus the number of a signal is the exit status of a command that the signal interrupts.
	exitSignalBase = 128
	// duplicateSignalInterval is the time within which a second SIGINT counts as the same request. timeout(1), for
	// example, signals both its child and its process group.
	duplicateSignalInterval = time.Second
)

// signalError is the cause of the cancellation of a command's context.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return "interrupted by the signal " + e.signal.String() }

func (e signalError) Unwrap() error { return context.Canceled }

func (e signalError) exitStatus() int { return exitSignalBase + int(e.signal) }

// newSignalContext returns a context that SIGINT, SIGTERM or SIGHUP cancels with a signalError. The handler stays
// installed until the process exits, so that no further signal prevents the command from writing its results. The one
// exception is a second Ctrl-C.
func newSignalContext() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // It is ignored under nohup(1).
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cancel(signalError{signal: (<-signals).(syscall.Signal)})
		cancelTime := time.Now()
		for received := range signals {
			if received == os.Interrupt && time.Since(cancelTime) >= duplicateSignalInterval {
				os.Exit(signalError{signal: syscall.SIGINT}.exitStatus())
			}
		}
	}()
	return ctx
}

// findSignalStatus returns the exit status for the signal that canceled ctx, if one did.
func findSignalStatus(ctx context.Context) (status int, isInterrupted bool) {
	cause, isInterrupted := errors.AsType[signalError](context.Cause(ctx))
	return cause.exitStatus(), isInterrupted
}

// runUntilCanceled returns the result of compute, or the error of ctx as soon as ctx is done. compute then keeps
// running until the process exits, so it must not write a file.
func runUntilCanceled[T any](ctx context.Context, compute func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = compute()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
