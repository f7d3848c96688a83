package explain

import (
	"fmt"
	"testing"

	"github.com/yarnlab/yarnlab/results"
)

func TestDescribeRegressionsCountsUnlistedApps(t *testing.T) {
	buildSummary := func(finishSeconds float64) *results.Summary {
		apps := map[string]*results.App{}
		for i := range maxListedRegressions + 3 {
			apps[fmt.Sprint("job", i)] = &results.App{State: results.StateFinished, FinishS: &finishSeconds}
		}
		return &results.Summary{Apps: apps}
	}
	lines := describeRegressions("fixed", buildSummary(10), buildSummary(60))
	const expectedLastLine = "And 3 more."
	if len(lines) != maxListedRegressions+2 || lines[len(lines)-1] != expectedLastLine {
		t.Errorf("expected a heading, %d apps and %q; actual lines: %q", maxListedRegressions, expectedLastLine, lines)
	}
}
