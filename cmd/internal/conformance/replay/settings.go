package replay

import (
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// asynchronousSchedulingKeys are forced to false, because in a case only node heartbeats trigger scheduling.
var asynchronousSchedulingKeys = []string{
	"yarn.scheduler.capacity.schedule-asynchronously.enable",
	"yarn.scheduler.fair.continuous-scheduling-enabled",
}

// FormatRefreshDirectory returns the prefix of the file names that the step "refresh VERSION" reads.
func FormatRefreshDirectory(version int) string { return fmt.Sprintf("refresh-%d/", version) }

// ParseResourceTypes returns the custom resource types that the case declares, or nil if its files are malformed.
func (c *Case) ParseResourceTypes() []string {
	input, err := loadConfigFiles(c.extractFiles())
	if err != nil {
		return nil
	}
	property, _ := input.Properties.Peek("yarn.resource-types")
	return strings.FieldsFunc(property.Value, func(r rune) bool { return r == ',' || r <= ' ' })
}

// parseSettings parses the configuration of the case and those of its refreshes. Invalid files in a refresh directory
// are not an error here: see hasValidPolicies.
func (c *Case) parseSettings() (*hadoop.Settings, error) {
	files := c.extractFiles()
	settings, err := parseConfigFiles(files)
	if err != nil {
		return nil, err
	}
	for version := 1; ; version++ {
		refreshFiles := selectFilesInDirectory(files, FormatRefreshDirectory(version))
		if len(refreshFiles) == 0 {
			return settings, nil
		}
		refresh := rm.QueueRefresh{Time: messages.Never}
		if refreshed, err := parseConfigFiles(refreshFiles); err == nil {
			refresh.Policies = refreshed.Policies
		}
		settings.Refreshes = append(settings.Refreshes, refresh)
	}
}

// hasValidPolicies reports whether parseSettings could parse the files of refresh. Otherwise its Policies are zero.
func hasValidPolicies(refresh rm.QueueRefresh) bool {
	return refresh.Policies.Scheduler != nil
}

// selectFilesInDirectory returns the files whose names start with directory, keyed by the rest of the name.
func selectFilesInDirectory(files map[string]string, directory string) map[string]string {
	selected := map[string]string{}
	for path, text := range files {
		if name, ok := strings.CutPrefix(path, directory); ok {
			selected[name] = text
		}
	}
	return selected
}

func parseConfigFiles(files map[string]string) (*hadoop.Settings, error) {
	input, err := loadConfigFiles(files)
	if err != nil {
		return nil, err
	}
	return hadoop.ParseSettings(input)
}

// loadConfigFiles reads the XML of files in the order in which Hadoop does.
func loadConfigFiles(files map[string]string) (hadoop.Input, error) {
	input := hadoop.Input{Properties: &hadoopxml.Properties{}, Files: source.NewInMemoryFileSet(files)}
	for _, name := range hadoop.ListPropertyFiles() {
		if _, ok := files[name]; !ok {
			continue
		}
		if err := input.Properties.LoadFile(input.Files, name); err != nil {
			return input, err
		}
	}
	if _, ok := files[hadoop.AllocationFile]; ok {
		allocations, err := hadoopxml.ReadFile(input.Files, hadoop.AllocationFile)
		if err != nil {
			return input, err
		}
		input.Allocations = allocations
	}
	for _, key := range asynchronousSchedulingKeys {
		input.Properties.Set(key, "false", source.Position{})
	}
	return input, nil
}
