package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
)

// Comparison shows how the effective limits of each queue differ between two configurations.
type Comparison struct {
	Before      *Report      `json:"before"`
	After       *Report      `json:"after"`
	Differences []Difference `json:"differences"`
}

// Difference is one limit of a queue that is not the same in both configurations.
type Difference struct {
	Queue     string `json:"queue"`
	Partition string `json:"partition,omitempty"`
	// Limit is a column of the queue table, "largest container", "running apps", or "queue" for a queue that is
	// missing or of the other type in one configuration.
	Limit  string `json:"limit"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// CompareReports returns the differences between the limits in before and those in after.
func CompareReports(before, after *Report) *Comparison {
	comparison := &Comparison{Before: before, After: after, Differences: []Difference{}}
	beforeLimits := before.indexLimits()
	afterLimits := after.indexLimits()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(beforeLimits)), maps.Keys(afterLimits))
	slices.SortFunc(keys, func(a, b limitsKey) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.queue, b.queue))
	})
	absent := []limitCell{{name: queueTypeName, text: "absent"}}
	for _, key := range slices.Compact(keys) {
		beforeCells := beforeLimits[key]
		afterCells := afterLimits[key]
		if beforeCells == nil {
			beforeCells = absent
		} else if afterCells == nil {
			afterCells = absent
		}
		for i := range min(len(beforeCells), len(afterCells)) {
			if beforeCells[i] != afterCells[i] {
				comparison.Differences = append(comparison.Differences, Difference{
					Queue:     key.queue,
					Partition: key.partition,
					Limit:     beforeCells[i].name,
					Before:    beforeCells[i].text,
					After:     afterCells[i].text,
				})
			}
		}
	}
	return comparison
}

// queueTypeName is the Difference.Limit that says whether a queue is a leaf, a parent or absent.
const queueTypeName = "queue"

type limitsKey struct{ partition, queue string }

// limitCell is a limit as it is displayed, so that rounding differences too small to show are no Difference.
type limitCell struct{ name, text string }

// indexLimits returns the cells of each queue. The cells of a parent are a prefix of those of a leaf.
func (r *Report) indexLimits() map[limitsKey][]limitCell {
	index := map[limitsKey][]limitCell{}
	for _, partition := range r.Partitions {
		for _, queue := range partition.Queues {
			cells := []limitCell{
				{name: queueTypeName, text: "parent"},
				{name: "guarantee", text: partition.formatGuarantee(queue.Guarantee)},
				{name: "maximum", text: partition.formatLimit(queue.Max)},
			}
			if queue.Leaf {
				cells[0].text = "leaf"
				runningApps := "unlimited"
				if queue.MaxRunningApps != nil {
					runningApps = fmt.Sprint(*queue.MaxRunningApps)
				}
				cells = append(cells,
					limitCell{name: "user limit", text: partition.formatLimit(queue.UserLimit)},
					limitCell{name: "AM limit", text: partition.formatLimit(queue.AMLimit)},
					limitCell{name: "largest container", text: partition.formatLimit(queue.MaxAllocation)},
					limitCell{name: "running apps", text: runningApps})
			}
			index[limitsKey{partition: partition.Label, queue: queue.Path}] = cells
		}
	}
	return index
}

// Print writes the table of differences, and then the notes and findings of both configurations, to w.
func (c *Comparison) Print(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "before: %s\nafter:  %s\n\n", c.Before.formatHeading(), c.After.formatHeading())
	rows := "queue\tlimit\tbefore\tafter\n"
	for _, difference := range c.Differences {
		queue := textformat.QuoteUnprintable(difference.Queue + formatPartitionSuffix(difference.Partition))
		rows += fmt.Sprintf("%s\t%s\t%s\t%s\n", queue, difference.Limit, difference.Before, difference.After)
	}
	if len(c.Differences) == 0 {
		rows = "Every queue has the same effective limits.\n"
	}
	fmt.Fprintf(&text, "%s\nBefore:\n%s\nAfter:\n%s",
		alignColumns(rows), c.Before.formatFindings(), c.After.formatFindings())
	_, err := io.WriteString(w, text.String())
	return err
}
