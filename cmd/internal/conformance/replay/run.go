package replay

import (
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// invalidConfigOutput is the output of a start or a refresh whose configuration the ResourceManager rejects.
const invalidConfigOutput = "invalid"

// Result is a case whose steps have the output of one ResourceManager.
type Result struct {
	*Case
	// ConfigError is the reason why the ResourceManager did not start, or nil.
	ConfigError error
}

// RunCase returns a copy of testCase with the output of yarnlab's ResourceManager. If a step cannot be run, it returns
// the preceding steps and an error.
func RunCase(testCase *Case) (Result, error) {
	result := Result{Case: &Case{Path: testCase.Path, Header: testCase.Header, Steps: slices.Clone(testCase.Steps)}}
	for i := range result.Steps {
		result.Steps[i].Output = nil
	}
	settings, configErr := testCase.parseSettings()
	if configErr != nil {
		result.ConfigError = configErr
		result.Steps[0].Output = []string{invalidConfigOutput}
		return result, nil //nolint:nilerr // An invalid configuration is a result of the case, not a failure to run it.
	}
	runner := newRunner(settings)
	for i := 1; i < len(result.Steps); i++ {
		step := &result.Steps[i]
		output, err := runner.runStep(step.Text)
		if err != nil {
			result.Steps = result.Steps[:i]
			return result, source.WrapWithPosition(source.Position{File: testCase.Path, Line: step.LineNumber}, err)
		}
		step.Output = output
	}
	return result, nil
}

// CheckCase runs testCase and returns the first difference from the output that it holds, or nil if there is none.
func CheckCase(testCase *Case) (*Difference, error) {
	result, err := RunCase(testCase)
	difference := FindFirstDifference(testCase, result.Case)
	if difference == nil {
		return nil, err
	}
	if result.ConfigError != nil {
		difference.Note = result.ConfigError.Error()
	}
	// err is dropped, because a step after the difference can refer to a container that yarnlab did not allocate.
	return difference, nil
}
