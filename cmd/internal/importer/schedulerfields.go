package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
)

// importedQueueFields lists the fields of a queue in the scheduler response that become settings, or that only repeat
// such fields in another form.
var importedQueueFields = strings.Fields(`
	type queueName queuePath queueType queues childQueues mode creationMethod isAbsoluteResource isAutoCreatedLeafQueue
	capacity maxCapacity absoluteCapacity absoluteMaxCapacity weight normalizedWeight capacities queueCapacityVectorInfo
	minEffectiveCapacity maxEffectiveCapacity nodeLabels defaultNodeLabelExpression maximumAllocation orderingPolicyInfo
	userLimit userLimitFactor users configuredMaxAMResourceLimit AMResourceLimit userAMResourceLimit maxParallelApps
	maxApplications maxApplicationsPerUser maxActiveApplications maxActiveApplicationsPerUser
	queuePriority defaultPriority maxApplicationLifetime defaultApplicationLifetime
	preemptionDisabled intraQueuePreemptionDisabled autoCreationEligibility autoCreateChildQueueEnabled
	schedulingPolicy maxApps minResources maxResources steadyFairResources maxContainerAllocation preemptable`)

// queueUsageFields lists the fields that describe the current usage, and not the configuration.
var queueUsageFields = strings.Fields(`
	usedCapacity absoluteUsedCapacity resourcesUsed resources usedResources usedAMResource health hideReservationQueues
	numApplications numActiveApplications numPendingApplications numContainers numActiveApps numPendingApps
	allocatedContainers reservedContainers pendingContainers
	amUsedResources demandResources fairResources clusterResources reservedResources`)

// describeUnimportedFields lists each field of the scheduler response that has a value but is not imported.
func (c *clusterImporter) describeUnimportedFields(isFair bool) {
	rootInfo := c.responses.SchedulerInfo
	if isFair {
		rootInfo = rootInfo.FindField("rootQueue")
	}
	names := map[string]bool{}
	collectUnimportedFields(rootInfo, names)
	if len(names) > 0 {
		c.addAssumption("These fields of the scheduler response are not imported: %s.",
			strings.Join(slices.Sorted(maps.Keys(names)), ", "))
	}
}

func collectUnimportedFields(queueInfo restapi.Value, names map[string]bool) {
	for _, name := range queueInfo.ListFieldNames() {
		field := queueInfo.FindField(name)
		isKnown := slices.Contains(importedQueueFields, name) || slices.Contains(queueUsageFields, name)
		isDefault := field.IsEmpty() || name == "state" && field.FormatScalar() == "RUNNING"
		if !isKnown && !isDefault {
			names[name] = true
		}
	}
	for _, childInfo := range listChildQueues(queueInfo) {
		collectUnimportedFields(childInfo, names)
	}
}

// listChildQueues returns the children of a queue of either scheduler.
func listChildQueues(queueInfo restapi.Value) []restapi.Value {
	return append(queueInfo.FindField("queues").ListField("queue"), listFairChildQueues(queueInfo)...)
}
