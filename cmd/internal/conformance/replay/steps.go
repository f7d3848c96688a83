package replay

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// stepDefinition is the syntax and the implementation of one command.
type stepDefinition struct {
	// usage names the positional arguments, and so determines how many are valid. An argument in brackets is optional,
	// and one with an ellipsis can be repeated.
	usage   string
	options []string
	run     func(*runner, *parsedStep)
}

var stepDefinitions = map[string]stepDefinition{
	"at":      {usage: "MS", run: (*runner).setClock},
	"manual":  {run: (*runner).enableManualMode},
	"label":   {usage: "NAME exclusive|shared", run: (*runner).addLabel},
	"monitor": {run: (*runner).runPreemptionMonitor},
	"timers":  {run: (*runner).killOverdueContainers},
	"queues":  {run: (*runner).printQueues},
	"refresh": {usage: "NUMBER", run: (*runner).refreshQueues},

	"node":   {usage: "NAME RACK SIZE", options: []string{"label"}, run: (*runner).registerNode},
	"lose":   {usage: "NODE", run: (*runner).expireNode},
	"run":    {usage: "CONTAINER…", run: (*runner).launchContainers},
	"exit":   {usage: "CONTAINER…", options: []string{"cause"}, run: (*runner).exitContainers},
	"beat":   {usage: "[NODE…]", run: (*runner).sendNodeHeartbeats},
	"expire": {usage: "CONTAINER", run: (*runner).expireContainers},

	"submit": {
		usage:   "APP",
		options: []string{"queue", "user", "am", "priority", "label", "id"},
		run:     (*runner).submitApp,
	},
	"ask": {
		usage:   "APP COUNT SIZE",
		options: []string{"priority", "on", "relax", "label"},
		run:     (*runner).addResourceRequest,
	},
	"start":      {usage: "APP", run: adaptAppStep((*runner).startApp)},
	"register":   {usage: "APP", run: adaptAppStep((*runner).registerAM)},
	"release":    {usage: "CONTAINER…", run: (*runner).addReleases},
	"avoid":      {usage: "APP NODE…", run: (*runner).addBlacklistAdditions},
	"allow":      {usage: "APP NODE…", run: (*runner).addBlacklistRemovals},
	"poll":       {usage: "[APP…]", options: []string{"show"}, run: (*runner).sendAllocateRequests},
	"unregister": {usage: "APP", run: adaptAppStep((*runner).unregisterAM)},
	"finish":     {usage: "APP", run: adaptAppStep((*runner).finishAM)},
	"silence":    {usage: "APP", run: adaptAppStep((*runner).expireAM)},
	"kill":       {usage: "APP", run: adaptAppStep((*runner).killApp)},
}

// findStepDefinition returns the definition of step's command, or an error if step does not match its syntax.
func findStepDefinition(step *parsedStep) (stepDefinition, error) {
	definition, ok := stepDefinitions[step.command]
	if !ok {
		commands := strings.Join(slices.Sorted(maps.Keys(stepDefinitions)), ", ")
		return definition, fmt.Errorf("unknown step %q; the steps are %s", step.command, commands)
	}
	minCount, maxCount := computeArgumentRange(definition.usage)
	if len(step.args) < minCount || len(step.args) > maxCount {
		return definition, fmt.Errorf("wrong number of arguments (%d); usage: %s %s",
			len(step.args), step.command, definition.usage)
	}
	for _, key := range slices.Sorted(maps.Keys(step.options)) {
		if !slices.Contains(definition.options, key) {
			return definition, fmt.Errorf("%s has no option %q", step.command, key)
		}
	}
	return definition, nil
}

// computeArgumentRange returns the numbers of positional arguments that usage allows.
func computeArgumentRange(usage string) (minCount, maxCount int) {
	for argument := range strings.FieldsSeq(usage) {
		maxCount++
		if !strings.HasPrefix(argument, "[") {
			minCount++
		}
	}
	if strings.Contains(usage, "…") {
		maxCount = math.MaxInt
	}
	return minCount, maxCount
}
