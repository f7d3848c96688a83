package scenario

import (
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	schedulerClassKey    = "yarn.resourcemanager.scheduler.class"
	allocationFileKey    = "yarn.scheduler.fair.allocation.file"
	nodeLabelsEnabledKey = "yarn.node-labels.enabled"

	fairSchedulerClass = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
)

// loadHadoopSettings adds the implied properties to the document, and parses the configuration into Settings.
func (b *builder) loadHadoopSettings() error {
	if err := b.selectScheduler(); err != nil {
		return err
	}
	if len(b.Document.Labels) > 0 && !b.hasProperty(nodeLabelsEnabledKey) {
		b.setProperty(nodeLabelsEnabledKey, "true", b.Document.FieldPosition("labels"))
	}
	settings, err := b.parseSettings(b.Document)
	if err != nil {
		return err
	}
	b.Settings = settings
	b.Plan.Hadoop = &settings.HadoopSettings
	return nil
}

// findProperty looks up key in hadoop.set, and then in the XML configuration.
func (b *builder) findProperty(key string) (hadoopxml.Property, bool) {
	if index := b.Document.Hadoop.Set.findIndex(key); index >= 0 {
		return convertToProperty(b.Document.Hadoop.Set[index]), true
	}
	return b.xmlConfig.properties.Peek(key)
}

// hasProperty reports whether key is set to anything but the default that a /conf page lists.
func (b *builder) hasProperty(key string) bool {
	property, isSet := b.findProperty(key)
	return isSet && !property.IsDefault
}

// setProperty adds a property to hadoop.set. position is that of the input that implies it.
func (b *builder) setProperty(key, value string, position source.Position) {
	b.Document.Hadoop.Set = b.Document.Hadoop.Set.withEntry(key, PropertyValue(value), position)
}

// selectScheduler completes a partial configuration. An allocation file without Capacity Scheduler queues implies
// the Fair Scheduler, and a configuration without any queue gets Hadoop's default queue.
func (b *builder) selectScheduler() error {
	pathProperty, hasPathProperty := b.findProperty(allocationFileKey)
	schedulerClass, hasSchedulerClass := b.findProperty(schedulerClassKey)
	hasCapacityQueues := b.hasProperty(hadoop.CapacityPrefix + "root.queues")
	isFair := strings.HasSuffix(schedulerClass.Value, "FairScheduler")
	// The allocation file is read even if it is not in use, so that it is archived, and an archived scenario can be
	// switched to the Fair Scheduler.
	allocationFile, err := b.inputs.findAllocationFile(b.xmlConfig, pathProperty, b.Request.Path)
	if isFair || !hasSchedulerClass && !hasCapacityQueues {
		if err != nil {
			return source.WrapWithPosition(pathProperty.Position, err)
		}
		b.allocationFile = allocationFile
	}
	switch {
	case b.allocationFile != nil && !hasSchedulerClass:
		b.setProperty(schedulerClassKey, fairSchedulerClass, b.allocationFile.Position)
		b.addWarning(b.allocationFile.Position,
			"%s is not set; using the Fair Scheduler, because this is an allocation file", schedulerClassKey)
	case isFair && b.allocationFile == nil && hasPathProperty:
		b.addWarning(pathProperty.Position,
			"the allocation file %s was not found, so its queues are missing; add it to --conf or hadoop.conf",
			pathProperty.Value)
	case !isFair && b.xmlConfig.explicitAllocationFile != nil:
		b.addWarning(b.xmlConfig.explicitAllocationFile.Position,
			"this allocation file is ignored, because %s is not the Fair Scheduler", schedulerClassKey)
	case !isFair && !hasCapacityQueues && len(b.Document.Queues) == 0:
		return b.addDefaultQueue()
	}
	return nil
}

// addDefaultQueue adds root.default to a Capacity Scheduler configuration that declares no queues.
func (b *builder) addDefaultQueue() error {
	for property := range b.xmlConfig.properties.All() {
		if strings.HasPrefix(property.Key, "mapred.capacity-scheduler.") {
			return source.Errorf(property.Position,
				"%s is a property of the Hadoop 1 JobTracker; this file does not configure YARN, "+
					"whose keys start with %s", property.Key, hadoop.CapacityPrefix)
		}
		if strings.HasPrefix(property.Key, hadoop.CapacityPrefix+"root.") {
			return nil // Queue settings without root.queues are an error, which package hadoop reports.
		}
	}
	position := b.Document.Hadoop.FieldPosition("conf")
	settings := PropertyMap{{Key: "capacity", Value: "100", Position: position}}
	b.Document.Queues = OrderedMap[PropertyMap]{{Key: "root.default", Value: settings, Position: position}}
	b.addWarning(position,
		"no queues are configured; using only root.default, as in Hadoop's default capacity-scheduler.xml")
	return nil
}

// parseSettings parses the XML configuration, overridden by the queues and hadoop.set fields of document.
func (b *builder) parseSettings(document *Document) (*hadoop.Settings, error) {
	release := document.Hadoop.Release
	if release != "" && !isVersionNumber(release) {
		return nil, document.Hadoop.newFieldError("release", "release %q is not a version such as 3.5", release)
	}
	input := hadoop.Input{
		Properties:  b.xmlConfig.properties,
		Allocations: b.allocationFile,
		Overrides:   convertToProperties(document.Hadoop.Set),
		Release:     release,
		Files:       b.inputs.files,
	}
	for _, queue := range document.Queues {
		if !scheduler.IsInSubtree(queue.Key, scheduler.RootQueuePath) {
			return nil, source.Errorf(queue.Position, "a queue path must start with root, as in root.%s", queue.Key)
		}
		input.Queues = append(input.Queues, hadoop.QueueOverlay{
			Path:     queue.Key,
			Position: queue.Position,
			Settings: convertToProperties(queue.Value),
		})
	}
	return hadoop.ParseSettings(input)
}

// isVersionNumber reports whether text consists of integers that are separated by dots.
func isVersionNumber(text string) bool {
	for component := range strings.SplitSeq(text, ".") {
		if _, err := strconv.Atoi(component); err != nil {
			return false
		}
	}
	return true
}

func convertToProperty(entry Entry[PropertyValue]) hadoopxml.Property {
	return hadoopxml.NewProperty(entry.Key, string(entry.Value), entry.Position)
}

func convertToProperties(entries PropertyMap) []hadoopxml.Property {
	properties := make([]hadoopxml.Property, len(entries))
	for i, entry := range entries {
		properties[i] = convertToProperty(entry)
	}
	return properties
}

// readResourceAmount overwrites *amount with the value of the property key, if that is set and positive.
func (b *builder) readResourceAmount(amount *int64, key string) error {
	property, isSet := b.Settings.Properties.Peek(key)
	if !isSet {
		return nil
	}
	value, err := strconv.ParseInt(property.Value, 10, 32)
	if err != nil {
		return source.Errorf(property.Position, "%s: %q is not an integer", key, property.Value)
	}
	if value > 0 {
		*amount = value
	}
	return nil
}
