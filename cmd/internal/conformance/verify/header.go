package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/oracle"
	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// A case contains only the properties that affect scheduling. The other properties of a real cluster would make Hadoop
// connect to ZooKeeper, Kerberos or HDFS, and may contain secrets.
var (
	includedKeyPrefixes = []string{
		"yarn.scheduler.",
		"yarn.resource-types",
		"yarn.resourcemanager.monitor.",
		"yarn.resourcemanager.scheduler.class",
		"yarn.resourcemanager.scheduler.monitor.",
		"yarn.resourcemanager.scheduler.autocorrect.",
		"yarn.resourcemanager.am.max-attempts",
		"yarn.resourcemanager.am.global.",
		"yarn.resourcemanager.am-scheduling.",
		"yarn.resourcemanager.node-labels.am.",
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
		"yarn.node-labels.enabled",
		"yarn.node-labels.exclusive-enforced-partitions",
		"yarn.cluster.max-application-priority",
		"yarn.acl.enable",
		"yarn.admin.acl",
		"hadoop.user.group.static.mapping.overrides",
	}
	excludedKeyPrefixes = []string{
		"yarn.scheduler.configuration.",
		"yarn.scheduler.fair.allocation.file",
		"yarn.scheduler.include-port",
	}
)

func isSchedulingKey(key string) bool {
	isPrefixOfKey := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return slices.ContainsFunc(includedKeyPrefixes, isPrefixOfKey) &&
		!slices.ContainsFunc(excludedKeyPrefixes, isPrefixOfKey) && !hadoop.IsUnknownSchedulingKey(key)
}

// buildCaseHeader returns the title and the configuration files of the case for loaded. It returns an error if loaded
// uses a feature that cannot be verified.
func buildCaseHeader(loaded *scenario.Scenario) ([]string, error) {
	runPlan := loaded.Plan
	var text strings.Builder
	fmt.Fprintf(&text, "%+q, seed %d, Hadoop %s\n", runPlan.Name, runPlan.Seed, oracle.HadoopVersion)
	if err := writeConfigFiles(&text, "", loaded.Settings); err != nil {
		return nil, err
	}
	refreshCount := 0
	for _, fault := range runPlan.Faults {
		if fault.Kind == plan.FaultCrash && slices.Contains(fault.Targets, messages.RMAddr) {
			return nil, fmt.Errorf("cannot verify an RM restart: remove the fault %q", fault.Description)
		}
		if fault.Kind == plan.FaultRefreshQueues {
			refreshCount++
			settings := loaded.FindEffectiveSettings(fault.StartTime)
			if err := writeConfigFiles(&text, replay.FormatRefreshDirectory(refreshCount), settings); err != nil {
				return nil, err
			}
		}
	}
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"), nil
}

// writeConfigFiles writes the scheduling properties of settings to text as txtar files, whose names start with
// directory.
func writeConfigFiles(text *strings.Builder, directory string, settings *hadoop.Settings) error {
	propertiesByFile := map[string][]hadoopxml.Property{}
	for property := range settings.Properties.All() {
		if err := checkVerifiable(property); err != nil {
			return err
		}
		if isSchedulingKey(property.Key) {
			property.Value = property.RawValue // In an ACL, a leading space means that only groups follow.
			name := hadoop.FindFileForKey(property.Key)
			propertiesByFile[name] = append(propertiesByFile[name], property)
		}
	}
	for _, name := range hadoop.ListPropertyFiles() {
		if len(propertiesByFile[name]) == 0 {
			continue
		}
		fmt.Fprintf(text, "-- %s%s --\n", directory, name)
		if err := hadoopxml.WriteConfiguration(text, propertiesByFile[name]); err != nil {
			return err
		}
	}
	if settings.Allocations != nil {
		redacted := hadoopxml.RedactElement(settings.Allocations, &hadoop.AllowList{})
		allocations := strings.TrimSpace(hadoopxml.FormatElement(redacted))
		fmt.Fprintf(text, "-- %s%s --\n%s\n", directory, hadoop.AllocationFile, allocations)
	}
	return nil
}

// checkVerifiable returns an error if property enables behavior that cannot be compared with Hadoop's.
func checkVerifiable(property hadoopxml.Property) error {
	isEnabled := !slices.Contains([]string{"hadoop", "false", ""}, strings.ToLower(property.Value))
	switch {
	case strings.HasPrefix(property.Key, "yarnlab.") && isEnabled:
		return source.Errorf(property.Position,
			"cannot verify %s=%s, because Hadoop has no such feature: remove the property",
			property.Key, property.Value)
	case property.Key == hadoop.CapacityPrefix+"multi-node-placement-enabled" && isEnabled:
		return source.Errorf(property.Position,
			"cannot verify %s=%s, because Hadoop's order of equally loaded nodes is nondeterministic: set it to false",
			property.Key, property.Value)
	case property.Key == hadoop.CapacityPrefix+"mapping-rule-json-file":
		return source.Errorf(property.Position,
			"cannot verify %s, because a case cannot contain that file: put its content in %smapping-rule-json",
			property.Key, hadoop.CapacityPrefix)
	}
	return nil
}
