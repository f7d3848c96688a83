package explain

import (
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// formatTime formats a duration, or a time as the duration since the start of the run.
func formatTime(duration messages.Duration) string {
	return textformat.FormatDuration(messages.ConvertToSeconds(duration))
}

func formatApp(name, queuePath, user string) string {
	return fmt.Sprintf("%s (queue %s, user %s)", name, queuePath, user)
}

// formatNames returns "a, b and c". A list of more than four names is shortened to "a, b, c and 2 more".
func formatNames(names []string) string {
	const maxListed = 4
	switch count := len(names); {
	case count <= 1:
		return strings.Join(names, "")
	case count <= maxListed:
		return strings.Join(names[:count-1], ", ") + " and " + names[count-1]
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed-1], ", "), count-maxListed+1)
	}
}

func formatPartition(partition *scheduler.Partition) string {
	if partition.IsDefault() {
		return "the default partition"
	}
	return "partition " + partition.Name
}
