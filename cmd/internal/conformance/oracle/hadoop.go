// Package oracle runs cases on Hadoop's own ResourceManager. A Java harness drives that ResourceManager with a scripted
// clock. Its source is embedded, and is built with Maven on first use.
//
// It may import replay and internal/config.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Hadoop runs cases one at a time. It starts a JVM on first use and reuses it until Close.
type Hadoop struct {
	// Log receives installation notices and the JVM's standard error.
	Log io.Writer

	process *harnessProcess
	// resourceTypes are the custom resource types of process. Hadoop cannot change them within one JVM.
	resourceTypes []string
}

// RunCase returns a copy of testCase with Hadoop's output. If a step cannot be run, it returns the preceding steps and
// an error.
func (h *Hadoop) RunCase(ctx context.Context, testCase *replay.Case) (replay.Result, error) {
	return h.runSteps(ctx, testCase, false)
}

// RunUntilDifference is like [Hadoop.RunCase], but stops after the first step whose output differs from that in
// testCase.
func (h *Hadoop) RunUntilDifference(ctx context.Context, testCase *replay.Case) (replay.Result, error) {
	return h.runSteps(ctx, testCase, true)
}

func (h *Hadoop) runSteps(ctx context.Context, testCase *replay.Case, stopAtDifference bool) (replay.Result, error) {
	result := replay.Result{Case: &replay.Case{Path: testCase.Path, Header: testCase.Header}}
	if err := h.ensureProcess(ctx, testCase.ParseResourceTypes()); err != nil {
		return result, err
	}
	process := h.process
	stopWatchingContext := context.AfterFunc(ctx, process.killJVM)
	defer stopWatchingContext()
	writeDone := make(chan struct{})
	go func() {
		defer close(writeDone)
		_ = testCase.WriteScript(process.stdin) // If the JVM has exited, readStepOutput reports that.
	}()
	err := readOutputs(process, testCase, &result, stopAtDifference)
	if len(result.Steps) < len(testCase.Steps) {
		err = errors.Join(err, h.Close()) // The JVM is in the middle of the case, so it cannot be reused.
	}
	<-writeDone
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, err
}

// ensureProcess starts a JVM, unless one with resourceTypes is running.
func (h *Hadoop) ensureProcess(ctx context.Context, resourceTypes []string) error {
	if !slices.Equal(resourceTypes, h.resourceTypes) {
		if err := h.Close(); err != nil {
			return err
		}
	}
	h.resourceTypes = resourceTypes
	if h.process != nil {
		return nil
	}
	process, err := startHarness(ctx, h.Log)
	h.process = process
	return err
}

// readOutputs appends each step of testCase to result, with the output that process prints for it.
func readOutputs(process *harnessProcess, testCase *replay.Case, result *replay.Result, stopAtDifference bool) error {
	for _, step := range testCase.Steps {
		actual, err := process.readStepOutput(result)
		if err != nil {
			position := source.Position{File: testCase.Path, Line: step.LineNumber}
			return source.WrapWithPosition(position, fmt.Errorf("%s: %w", step.Text, err))
		}
		result.Steps = append(result.Steps, replay.Step{LineNumber: step.LineNumber, Text: step.Text, Output: actual})
		if stopAtDifference && !slices.Equal(actual, step.Output) {
			break
		}
	}
	return nil
}

// Close terminates the JVM, if one is running.
func (h *Hadoop) Close() error {
	if h.process == nil {
		return nil
	}
	err := h.process.Close()
	h.process = nil
	return err
}
