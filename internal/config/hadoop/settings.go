// Package hadoop parses Hadoop's configuration into typed settings. It rejects what Hadoop rejects, with the file and
// line of the setting, and warns about each scheduling setting that has no effect or that yarnlab does not model.
//
// It may import the core packages, hadoopxml, plan and source. It must not import scenario, which depends on it.
package hadoop

import (
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/preemption/proportional"
	"github.com/yarnlab/yarnlab/preemption/starvation"
)

const schedulerClassKey = "yarn.resourcemanager.scheduler.class"

// Input is a layered configuration. Overrides take precedence over Queues, and Queues over the files.
type Input struct {
	Properties  *hadoopxml.Properties // From the XML files. ParseSettings does not modify them.
	Allocations *hadoopxml.Element    // The Fair Scheduler's allocation file, or nil.
	Queues      []QueueOverlay
	Overrides   []hadoopxml.Property
	// Release is the Hadoop release whose defaults apply, such as "3.5". The empty string means 3.4.
	Release string
	// Files reads the files that properties refer to. If it is nil, such a property is an error.
	Files *source.FileSet
}

// QueueOverlay declares a queue and its ancestors, and overrides settings of that queue. The keys of Settings are
// Hadoop's per-queue names for the configured scheduler.
type QueueOverlay struct {
	Path     string
	Position source.Position
	Settings []hadoopxml.Property
}

// Settings is a complete, validated and typed configuration, together with the text that it was parsed from.
type Settings struct {
	plan.HadoopSettings

	// ProportionalOptions holds the settings of the Capacity Scheduler's preemption monitor, or nil if that is not in
	// use. It is the value of Preemption, unless the surgical policy replaces it and inherits these settings.
	ProportionalOptions *proportional.Config
	// UsesFirstReleaseDefaults omits the frameworks' start-up times, sizes and attempt limits; see [DefaultsKey].
	UsesFirstReleaseDefaults bool
	// MaxAttemptsByKind holds the limits on failed attempts that the frameworks are configured to request.
	MaxAttemptsByKind map[string]uint32
	// OutOfBandHeartbeats is nil unless the configuration overrides the default of plan.Plan.OutOfBandHeartbeats.
	OutOfBandHeartbeats *bool
	// Properties holds all layers merged, for the settings that other packages read.
	Properties *hadoopxml.Properties
	// Allocations is the allocation file with Input.Queues applied. It is nil under the Capacity Scheduler.
	Allocations *hadoopxml.Element
	// AllocationSettings holds the value and the source position of each setting of Allocations, under keys such as
	// root.etl.weight and userMaxAppsDefault. It is nil under the Capacity Scheduler.
	AllocationSettings *hadoopxml.Properties
	Warnings           []source.Warning
}

// ParseSettings validates input and returns its settings. An error is a *source.Error.
func ParseSettings(input Input) (*Settings, error) {
	r := &propertyReader{properties: &hadoopxml.Properties{}}
	if input.Properties != nil {
		r.properties = input.Properties.Clone()
	}
	r.applyOverrides(input.Overrides...)
	settings := &Settings{Properties: r.properties}
	parseClusterSettings(r, settings)
	switch class := r.readString(schedulerClassKey, "CapacityScheduler"); trimJavaPackage(class) {
	case "CapacityScheduler":
		parseCapacityScheduler(r, input, settings)
		if r.isSet(clusterMaxAMShareKey) {
			r.warnAboutKey(clusterMaxAMShareKey, "is ignored: the Capacity Scheduler is in use")
		}
		settings.ProportionalOptions = parseProportionalPolicy(r)
		if settings.ProportionalOptions != nil {
			settings.Preemption = settings.ProportionalOptions
		}
	case "FairScheduler":
		parseFairScheduler(r, input, settings)
		settings.Preemption = starvation.Factory{}
	default:
		r.rejectKey(schedulerClassKey, "%s is not modelled: use Hadoop's CapacityScheduler or FairScheduler", class)
	}
	if surgicalConfig := parseSurgicalPolicy(r, settings); surgicalConfig != nil {
		settings.Preemption = surgicalConfig
	}
	r.reportUnreadKeys(settings)
	if r.err != nil {
		return nil, r.err
	}
	settings.Warnings = append(r.properties.Warnings, r.warnings...)
	return settings, nil
}

// trimJavaPackage returns the simple name of a Java class.
func trimJavaPackage(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
