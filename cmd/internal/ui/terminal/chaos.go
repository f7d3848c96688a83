package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

// WriteChaosReport writes the run counts and the smallest failure of each kind to w.
func WriteChaosReport(w io.Writer, report *cluster.ChaosReport) error {
	var output bytes.Buffer
	diagnosis := textformat.QuoteUnprintable(report.BaselineDiagnosis)
	switch {
	case diagnosis != "" && report.BaselineAppsFinished == 0:
		fmt.Fprintf(&output, "No app finished, even without faults: %s.\n", diagnosis)
	case diagnosis != "":
		fmt.Fprintf(&output, "Even without faults, the run ends in a livelock: %s.\n", diagnosis)
	}
	if report.Interrupted {
		output.WriteString("Interrupted. ")
	}
	fmt.Fprintf(&output, "%d of %s failed, with %s injected in total.\n",
		report.Failed, textformat.FormatCount(report.Runs, "run"), textformat.FormatCount(report.Faults, "fault"))
	if report.Baseline != messages.OutcomeCompleted {
		fmt.Fprintf(&output, "Without faults the outcome is %q, so the runs were not required to complete.\n",
			report.Baseline)
	}
	countsByKind := map[string]int{}
	for _, failure := range report.Failures {
		countsByKind[failure.Kind]++
	}
	sorted := slices.SortedStableFunc(slices.Values(report.Failures), func(a, b cluster.ChaosFailure) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Faults+a.Nodes+a.Apps, b.Faults+b.Nodes+b.Apps))
	})
	haveSameKind := func(a, b cluster.ChaosFailure) bool { return a.Kind == b.Kind }
	for _, smallest := range slices.CompactFunc(sorted, haveSameKind) {
		fmt.Fprintf(&output, "\n%s, in %s. The smallest has %s, %s and %s:\n",
			smallest.Kind,
			textformat.FormatCount(countsByKind[smallest.Kind], "run"),
			textformat.FormatCount(smallest.Faults, "fault"),
			textformat.FormatCount(smallest.Nodes, "node"),
			textformat.FormatCount(smallest.Apps, "app"))
		fmt.Fprintf(&output, "  %s\n", textformat.QuoteUnprintable(smallest.Text))
		for _, frame := range smallest.Stack {
			fmt.Fprintf(&output, "    at %s\n", frame)
		}
		if smallest.Run != "" {
			fmt.Fprintf(&output, "  yarnlab events %s --messages\n", smallest.Run)
		}
		fmt.Fprintf(&output, "  yarnlab %s %s\n", smallest.Subcommand, smallest.Scenario)
		for _, requirement := range smallest.Requirements {
			fmt.Fprintf(&output, "  %s\n", textformat.QuoteUnprintable(requirement))
		}
	}
	_, err := output.WriteTo(w)
	return err
}
