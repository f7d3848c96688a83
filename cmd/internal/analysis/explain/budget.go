package explain

import (
	"fmt"
	"io"

	"github.com/yarnlab/yarnlab/internal/textformat"
)

// Budgets count messages and events, not wall time, so that the same run always gets the same explanation.
const (
	fullMessageBudget    = 30_000_000 // Messages that ExplainRun may simulate to find a fix.
	reducedMessageBudget = 3_000_000  // Messages that ExplainLongestWaits may simulate to find all fixes.
	minSimulationCount   = 4          // Fixes that ExplainRun simulates even if they exceed its budget.
	maxSimulationCount   = 120        // Fixes simulated for one application.

	smallRunEventCount = 1_000_000 // Above this many events, ExplainRun logs its progress.
	largeRunEventCount = 5_000_000 // Above this many events, ExplainLongestWaits uses only the journal.
)

// simulationBudget limits the simulations that are run to answer queries.
type simulationBudget struct {
	remainingMessages     int64
	guaranteedSimulations int // Further simulations that are allowed regardless of remainingMessages.
	skipFixSearch         bool
	journalOnly           bool      // Skips the baseline simulation too.
	progressLog           io.Writer // May be nil.
}

// tryConsume reports whether a simulation of messageCount messages is allowed, and if so deducts it.
func (b *simulationBudget) tryConsume(messageCount int64) bool {
	if messageCount > b.remainingMessages && b.guaranteedSimulations <= 0 {
		return false
	}
	b.remainingMessages -= messageCount
	b.guaranteedSimulations--
	return true
}

// logSimulation writes a progress line. A write error is ignored, because it does not affect the explanation.
func (b *simulationBudget) logSimulation(description string) {
	if b.progressLog != nil {
		_, _ = fmt.Fprintln(b.progressLog, "simulating", textformat.QuoteUnprintable(description))
	}
}
