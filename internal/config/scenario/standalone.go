package scenario

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// BuildStandaloneDocument returns a document that produces the same plan as s and refers to no other file. Its Nodes[i]
// and Apps[i] correspond to those of the plan and have explicit names, so removing one does not rename the others.
// It is redacted, so that it can be saved.
func (s *Scenario) BuildStandaloneDocument() *Document {
	document := *s.Document
	document.Seed = new(s.Plan.Seed)
	document.Hadoop.Conf = nil
	document.Hadoop.Files = s.formatInlineXMLFiles()
	document.Traces = nil

	document.Labels = nil
	for _, label := range s.Plan.Labels {
		exclusivity := LabelShared
		if label.Exclusive {
			exclusivity = LabelExclusive
		}
		document.Labels = append(document.Labels, Entry[LabelExclusivity]{Key: label.Name, Value: exclusivity})
	}
	document.Nodes = []NodeGroup{}
	for _, node := range s.Plan.Nodes {
		document.Nodes = append(document.Nodes, s.ExportNode(node))
	}
	document.Apps = []App{}
	for _, app := range s.appSources {
		document.Apps = append(document.Apps, s.exportApp(app))
	}
	document.Faults = nil
	for _, fault := range s.Document.Faults {
		document.Faults = append(document.Faults, s.exportFault(fault)...)
	}
	return s.newRedactor().redactDocument(&document)
}

// formatInlineXMLFiles returns the XML files in use as a value for hadoop.files. A duplicate base name gets a numeric
// prefix.
func (s *Scenario) formatInlineXMLFiles() (files OrderedMap[string]) {
	roots := slices.Clone(s.xmlConfig.propertyFiles)
	if s.allocationFile != nil {
		roots = append(roots, s.allocationFile)
	}
	for _, root := range roots {
		name := filepath.Base(root.Position.File)
		if files.hasKey(name) {
			name = fmt.Sprintf("%d-%s", len(files)+1, name)
		}
		files = append(files, Entry[string]{Key: name, Value: hadoopxml.FormatElement(root)})
	}
	return files
}

// ExportNode returns the nodes entry that produces node.
func (s *Scenario) ExportNode(node plan.Node) NodeGroup {
	return NodeGroup{
		Name:         node.Name,
		Rack:         node.Rack,
		Label:        node.Label,
		At:           Duration(node.JoinTime),
		ResourceSpec: s.exportResources(node.Capability, s.Plan.Hadoop.NodeCapability),
	}
}

// exportResources omits the custom resource types whose amounts equal those in defaults.
func (s *Scenario) exportResources(resources, defaults messages.Resources) ResourceSpec {
	spec := ResourceSpec{Memory: Memory(resources.MemoryMB), VCores: new(resources.VCores)}
	for i, resourceType := range s.Plan.Hadoop.ResourceTypes {
		if resources.Custom[i] != defaults.Custom[i] {
			spec.Resources = append(spec.Resources, Entry[int64]{Key: resourceType, Value: resources.Custom[i]})
		}
	}
	return spec
}

// exportApp returns an apps entry for one application, which may be a member of a series or a job of a trace.
func (s *Scenario) exportApp(app appSource) (entry App) {
	spec := app.spec
	if app.entry != nil {
		entry = *app.entry
		entry.Stages = exportTaskCounts(entry.Stages, spec.Stages)
	} else {
		entry.Origin = NewOrigin(app.startPosition())
		entry.Behavior = app.trace.Behavior
		entry.Kind = spec.Kind
		entry.Label = spec.Label
		entry.Startup = cmp.Or(entry.Startup, &DelayRange{})
		entry.AM.ResourceSpec = s.exportResources(spec.AMResource, defaultContainerResource)
		for _, stage := range spec.Stages {
			entry.Stages = append(entry.Stages, s.exportStage(stage, spec.Stages))
		}
	}
	entry.Name = spec.Name
	entry.At = Duration(spec.SubmitTime)
	entry.Queue = spec.Queue
	entry.User = spec.User
	entry.Count = nil
	entry.Every = ArrivalInterval{}
	return entry
}

// exportStage returns the entry for stage, an element of appStages.
func (s *Scenario) exportStage(stage am.Stage, appStages []am.Stage) Stage {
	entry := Stage{
		Name:         stage.Name,
		ResourceSpec: s.exportResources(stage.Size, defaultContainerResource),
		Delay:        Duration(stage.Delay),
	}
	if stage.After != nil {
		entry.After = &[]string{}
	}
	for _, index := range stage.After {
		*entry.After = append(*entry.After, appStages[index].Name)
	}
	for _, group := range stage.Groups {
		duration := DurationRange{Min: Duration(group.MinDuration), Max: Duration(group.MaxDuration)}
		tasks := TaskSpec{
			Tasks:    TaskCount{Fixed: new(group.TaskCount)},
			Duration: TaskDuration{Fixed: duration},
		}
		for _, location := range group.PreferredLocations {
			// The form /rack/node, or //node without a rack, is valid even for a host that is not in the cluster.
			tasks.Nodes = append(tasks.Nodes, cmp.Or(location.Rack, "/")+"/"+location.Node)
		}
		entry.Groups = append(entry.Groups, TaskGroup{TaskSpec: tasks})
	}
	if len(entry.Groups) == 1 {
		entry.TaskSpec = entry.Groups[0].TaskSpec
		entry.Groups = nil
	}
	return entry
}

// exportFault replaces each application series and node group in the targets of fault with its members. The field
// crash takes one name, so the crash of a series becomes one fault per member.
func (s *Scenario) exportFault(fault Fault) (faults []Fault) {
	fault.Partition = s.expandSeriesNames(fault.Partition)
	fault.From = s.expandSeriesNames(fault.From)
	fault.To = s.expandSeriesNames(fault.To)
	fault.Slow = s.expandSeriesNames(fault.Slow)
	fault.Fail = s.expandSeriesNames(fault.Fail)
	for _, crashTarget := range s.expandSeriesNames([]string{fault.Crash}) {
		fault.Crash = crashTarget
		faults = append(faults, fault)
	}
	return faults
}

// expandSeriesNames replaces each name of an application series or node group with the names of its members.
func (s *Scenario) expandSeriesNames(names []string) (expanded []string) {
	for _, name := range names {
		if memberNames := s.appSeries[name]; memberNames != nil {
			expanded = append(expanded, memberNames...)
		} else if nodeNames := s.targetedNodeGroups[name]; nodeNames != nil {
			expanded = append(expanded, nodeNames...)
		} else {
			expanded = append(expanded, name)
		}
	}
	return expanded
}
