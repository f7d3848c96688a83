package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/scheduler"
)

var schedulerTitles = map[string]string{"capacity": "Capacity Scheduler", "fair": "Fair Scheduler"}

// memoryTypeName is the key of memory in [Amounts].
const memoryTypeName = "memory-mb"

// Print writes the queue table of each partition, the notes and the findings to w.
func (r *Report) Print(w io.Writer) error {
	text := r.formatHeading() + "\n\n"
	for _, partition := range r.Partitions {
		if len(r.Partitions) > 1 {
			text += fmt.Sprintf("In %s, on %s: %s\n", textformat.QuoteUnprintable(formatPartitionName(partition.Label)),
				textformat.FormatCount(partition.NodeCount, "node"), formatMemory(partition.Total[memoryTypeName]))
		}
		text += partition.formatQueueTable() + "\n"
	}
	_, err := io.WriteString(w, text+r.formatFindings())
	return err
}

// formatHeading returns the scheduler and the size of the whole cluster.
func (r *Report) formatHeading() string {
	heading := fmt.Sprintf("%s on %s: %s, %d vcores", schedulerTitles[r.Scheduler],
		textformat.FormatCount(r.NodeCount, "node"), formatMemory(r.total.MemoryMB), r.total.VCores)
	if r.NodeCountAssumed {
		heading += " (assumed; specify yours with --nodes)"
	}
	return heading
}

func (r *Report) formatFindings() string {
	var text strings.Builder
	for _, note := range r.Notes {
		fmt.Fprintln(&text, "note:", note)
	}
	for _, finding := range r.Findings {
		fmt.Fprintf(&text, "%s [%s]\n", source.Warning{Position: finding.Position, Text: finding.Text}, finding.Code)
		if finding.Fix != "" {
			fmt.Fprintln(&text, "    fix:", textformat.QuoteUnprintable(finding.Fix))
		}
	}
	if len(r.Findings) == 0 {
		text.WriteString("No problems found.\n")
	}
	return text.String()
}

func (p *Partition) formatQueueTable() string {
	var rows strings.Builder
	rows.WriteString("queue\tguarantee\tshare\tmaximum\tuser limit\tAM limit\n")
	for _, queue := range p.Queues {
		indent := strings.Repeat("  ", strings.Count(queue.Path, "."))
		name := indent + textformat.QuoteUnprintable(scheduler.ShortName(queue.Path))
		userLimit := "-"
		amLimit := "-"
		if queue.Leaf {
			userLimit = p.formatLimit(queue.UserLimit)
			amLimit = p.formatLimit(queue.AMLimit)
		}
		fmt.Fprintf(&rows, "%s\t%s\t%.1f%%\t%s\t%s\t%s\n", name, p.formatGuarantee(queue.Guarantee),
			100*p.computeShare(queue.Guarantee, memoryTypeName), p.formatLimit(queue.Max), userLimit, amLimit)
	}
	return alignColumns(rows.String())
}

// computeShare returns the fraction of the partition that amounts has in resourceType.
func (p *Partition) computeShare(amounts Amounts, resourceType string) float64 {
	return float64(amounts[resourceType]) / float64(cmp.Or(p.Total[resourceType], 1))
}

// formatLimit formats the memory of limit, and each other resource type that is a smaller share of the partition by
// more than rounding, because that type then binds first.
func (p *Partition) formatLimit(limit Amounts) string {
	text := formatMemory(limit[memoryTypeName])
	for _, resourceType := range slices.Sorted(maps.Keys(limit)) {
		proportionalAmount := p.computeShare(limit, memoryTypeName) * float64(p.Total[resourceType])
		if resourceType != memoryTypeName && float64(limit[resourceType]) < math.Floor(proportionalAmount) {
			amount := textformat.FormatResourceAmount(limit[resourceType], resourceType)
			text += " / " + textformat.QuoteUnprintable(amount)
		}
	}
	return text
}

// formatGuarantee is formatLimit without the resource types in which guarantee is zero. A fair share has only memory
// unless the scheduling policy is drf.
func (p *Partition) formatGuarantee(guarantee Amounts) string {
	guarantee = maps.Clone(guarantee)
	maps.DeleteFunc(guarantee, func(_ string, amount int64) bool { return amount == 0 })
	return p.formatLimit(guarantee)
}

// alignColumns replaces the tabs in rows with padding.
func alignColumns(rows string) string {
	const columnPadding = 2
	var text strings.Builder
	// Writing to a strings.Builder cannot fail.
	table := tabwriter.NewWriter(&text, 0, 0, columnPadding, ' ', 0)
	_, _ = io.WriteString(table, rows)
	_ = table.Flush()
	return text.String()
}

// formatMemory formats an amount in MiB or, from 1 GiB, in GiB with at most one decimal.
func formatMemory(memoryMB int64) string {
	const mebibytesPerGibibyte = 1024
	if memoryMB < mebibytesPerGibibyte {
		return fmt.Sprintf("%d MiB", memoryMB)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(memoryMB)/mebibytesPerGibibyte), ".0") + " GiB"
}
