package experiment

import (
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
)

// formatChangedXMLFiles returns the Hadoop configuration files, by name, that turn baseline into tuned. A property file
// has only the properties that differ. The Fair Scheduler's allocation file is complete, because Hadoop cannot merge
// two allocation files.
func formatChangedXMLFiles(baseline, tuned *hadoop.Settings) (map[string]string, error) {
	changedPropertiesByFile := map[string][]hadoopxml.Property{}
	allowList := &hadoop.AllowList{}
	allowList.AddProperties(tuned.Properties)
	for property := range tuned.Properties.All() {
		original, _ := baseline.Properties.Peek(property.Key)
		if original.Value != property.Value && allowList.AllowsProperty(property.Key, property.Value) {
			name := hadoop.FindFileForKey(property.Key)
			changedPropertiesByFile[name] = append(changedPropertiesByFile[name], property)
		}
	}
	files := map[string]string{}
	for name, properties := range changedPropertiesByFile {
		var content strings.Builder
		if err := hadoopxml.WriteConfiguration(&content, properties); err != nil {
			return nil, err
		}
		files[name] = content.String()
	}
	if tuned.Allocations != nil {
		content := hadoopxml.FormatElement(tuned.Allocations)
		if baseline.Allocations == nil || content != hadoopxml.FormatElement(baseline.Allocations) {
			files[hadoop.AllocationFile] = content
		}
	}
	return files, nil
}
