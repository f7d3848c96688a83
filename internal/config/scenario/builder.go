package scenario

import (
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	defaultSeed    = 1
	defaultLatency = messages.Millisecond
)

// builder converts one document to a plan. It contains the Scenario under construction and the lookup tables that only
// the construction needs.
type builder struct {
	Scenario
	queueOverrides       []queueOverride
	nodeIndex            nodeIndex
	appIDsByName         map[string]messages.AppID
	sizeLimitsByQueue    map[string]messages.Resources // The cache of findSizeLimit.
	seenUnresolvedQueues map[string]bool               // Queue names that placement rules resolve at run time.
}

// buildScenario builds a scenario from the request, input cache and base document of base.
func buildScenario(base Scenario) (*Scenario, error) {
	b := &builder{Scenario: Scenario{
		Request:      base.Request,
		inputs:       base.inputs,
		baseDocument: base.baseDocument,
		isGenerated:  base.isGenerated,
	}}
	// Each step may depend on the results of the previous ones.
	steps := []func() error{
		b.applyOverrides,
		b.initializePlan,
		b.checkRequiredFields,
		b.loadHadoopSettings,
		b.warnAboutNewQueues,
		b.addNodes,
		b.addQueueRefreshes,
		b.addApps,
		b.selectHeartbeatModel,
		b.addFaults,
		b.addLateEntries,
		b.warnAboutAssumptions,
		b.compileConditions,
	}
	if err := runSteps(steps...); err != nil {
		return nil, source.WrapWithPosition(source.Position{File: base.Request.Path}, err)
	}
	scenario := b.Scenario
	scenario.Warnings = slices.Concat(b.Settings.Warnings, b.Warnings)
	return &scenario, nil
}

// runSteps calls steps in order, up to the first error.
func runSteps(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addWarning(position source.Position, format string, args ...any) {
	b.Warnings = append(b.Warnings, source.Warningf(position, format, args...))
}

// applyOverrides sets b.Document to the base document with Request.Set applied. It also reads the XML configuration,
// after the overrides, which can change the list of files, and before rescaling, which needs the capacities in them.
func (b *builder) applyOverrides() error {
	editor := &documentEditor{Document: *b.baseDocument, scenarioPath: b.Request.Path}
	for _, flagValue := range b.Request.Set {
		parsed, err := parseOverride(flagValue)
		if err != nil {
			return err
		}
		if err := editor.applyOverride(parsed); err != nil {
			return err
		}
	}
	xmlConfig, err := b.inputs.loadXMLConfiguration(&editor.Hadoop)
	if err != nil {
		return err
	}
	b.xmlConfig = xmlConfig
	b.Warnings = append(b.Warnings, xmlConfig.warnings...)
	b.Warnings = append(b.Warnings, editor.rescaleCapacities(xmlConfig.properties)...)
	b.Document = &editor.Document
	b.queueOverrides = editor.queueOverrides
	return nil
}

// initializePlan creates the plan with the fields that need no name resolution.
func (b *builder) initializePlan() error {
	b.Plan = &plan.Plan{
		Name:               b.Document.Name,
		Kinds:              b.Request.Kinds,
		Seed:               valueOrDefault(b.Document.Seed, defaultSeed),
		EndTime:            durationOrDefault(b.Document.Until, messages.Never),
		Network:            b.Document.Network.buildPlanNetwork(defaultLatency),
		StorageBandwidthMB: int64(math.Ceil(float64(b.Document.Storage.Bandwidth))),
	}
	return nil
}

// selectHeartbeatModel enables out-of-band heartbeats, unless the run reproduces the Scheduler Load Simulator, whose
// nodes send none.
func (b *builder) selectHeartbeatModel() error {
	hasOtherKind := slices.ContainsFunc(b.Plan.Apps, func(spec *am.Spec) bool { return spec.Kind != kindSLS })
	b.Plan.OutOfBandHeartbeats = valueOrDefault(b.Settings.OutOfBandHeartbeats, hasOtherKind || len(b.Plan.Apps) == 0)
	return nil
}

// buildPlanNetwork converts c. An omitted latency becomes fallbackLatency, and other omitted fields become zero.
func (c NetworkConditions) buildPlanNetwork(fallbackLatency messages.Duration) plan.Network {
	return plan.Network{
		Latency:              durationOrDefault(c.Latency, fallbackLatency),
		Jitter:               durationOrDefault(c.Jitter, 0),
		DropProbability:      float64(valueOrDefault(c.Drop, 0)),
		DuplicateProbability: float64(valueOrDefault(c.Duplicate, 0)),
	}
}

func (b *builder) checkRequiredFields() error {
	document := b.Document
	hasHadoopConfiguration := len(document.Hadoop.Conf)+len(document.Hadoop.Files)+len(document.Hadoop.Set) > 0
	switch {
	case document.Queues == nil && !hasHadoopConfiguration:
		return document.newFieldError("queues",
			"a scenario requires queues or hadoop.conf, for example `queues: {root.default: {capacity: 100}}`")
	case document.Nodes == nil:
		return document.newFieldError("nodes",
			"a scenario requires nodes, for example `nodes: [{count: 8, memory: 16GiB}]`")
	case document.AppsFile != "":
		return document.newFieldError("apps_file", "apps_file can be set only in the scenario file")
	case document.Apps == nil && document.Traces == nil:
		return document.newFieldError("apps",
			"a scenario requires apps or traces, for example `apps: [{stages: [{tasks: 10, duration: 1m}]}]`")
	}
	return nil
}
