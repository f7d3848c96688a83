package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Difference describes the first step for which the outputs of Hadoop and yarnlab differ.
type Difference struct {
	Position source.Position `json:"position"`
	// StepIndex is an index into Case.Steps.
	StepIndex int    `json:"-"`
	StepText  string `json:"step"`
	// HadoopOnly and YarnlabOnly are the lines that are in only one of the two outputs.
	HadoopOnly  []string `json:"hadoop"`
	YarnlabOnly []string `json:"yarnlab"`
	// Note is the configuration error, if one of the two ResourceManagers did not start.
	Note string `json:"note,omitempty"`
}

// FindFirstDifference compares two runs of one case, up to the end of the shorter, and ignores the order of the lines
// within a step's output. It returns nil if they agree. The position refers to hadoopCase.
func FindFirstDifference(hadoopCase, yarnlabCase *Case) *Difference {
	for i := range min(len(hadoopCase.Steps), len(yarnlabCase.Steps)) {
		hadoopStep := hadoopCase.Steps[i]
		yarnlabStep := yarnlabCase.Steps[i]
		if slices.Equal(hadoopStep.Output, yarnlabStep.Output) {
			continue
		}
		difference := &Difference{
			Position:    source.Position{File: hadoopCase.Path, Line: hadoopStep.LineNumber},
			StepIndex:   i,
			StepText:    hadoopStep.Text,
			HadoopOnly:  subtractLines(hadoopStep.Output, yarnlabStep.Output),
			YarnlabOnly: subtractLines(yarnlabStep.Output, hadoopStep.Output),
		}
		if len(difference.HadoopOnly)+len(difference.YarnlabOnly) > 0 {
			return difference
		}
	}
	return nil
}

// subtractLines returns the multiset difference of lines and excluded.
func subtractLines(lines, excluded []string) []string {
	excludedCounts := map[string]int{}
	for _, line := range excluded {
		excludedCounts[line]++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		excludedCounts[line]--
		return excludedCounts[line] >= 0
	})
}

// String formats the difference for a terminal.
func (d *Difference) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: the outputs of step %q differ", d.Position, d.StepText)
	for _, line := range d.HadoopOnly {
		fmt.Fprintf(&text, "\n  only Hadoop:  %s", line)
	}
	for _, line := range d.YarnlabOnly {
		fmt.Fprintf(&text, "\n  only yarnlab: %s", line)
	}
	if d.Note != "" {
		fmt.Fprintf(&text, "\n  %s", d.Note)
	}
	return text.String()
}
