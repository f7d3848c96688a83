package terminal

import (
	"cmp"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// waitReasonTemplates holds the description of each wait reason, by its name. DescribeWaitReason substitutes {queue},
// {resource}, {used} and {limit}.
var waitReasonTemplates = map[string]string{
	messages.ReasonUnreachable.String():           "its AM cannot reach the ResourceManager",
	messages.ReasonNoNodes.String():               "no eligible node is registered",
	messages.ReasonMaxRunningApps.String():        "{queue} or its user is at the limit on running apps",
	messages.ReasonQueueAMLimit.String():          "the AMs of {queue} use {used} of their limit of {limit}",
	messages.ReasonUserAMLimit.String():           "its user's AMs in {queue} use {used} of their limit of {limit}",
	messages.ReasonUserLimit.String():             "its user has {used} in {queue}, and the user limit is {limit}",
	messages.ReasonQueueMax.String():              "{queue} uses {used} of its maximum of {limit}",
	messages.ReasonPartition.String():             "resources are available only in another partition",
	messages.ReasonInsufficientResources.String(): "the cluster is full",
	messages.ReasonNoNodeFits.String():            "no single node has enough available {resource} for its container",
	messages.ReasonPlacement.String():             "the nodes that its placement constraints allow are full",
	messages.ReasonBehindOthers.String():          "other apps are scheduled first",
}

// DescribeWaitReason returns a clause that explains wait, in the resource type that blocks the allocation. appQueue is
// the queue of the waiting application.
func DescribeWaitReason(wait *results.Wait, appQueue string) string {
	template := waitReasonTemplates[wait.Reason]
	used := textformat.FormatMemory(wait.UsedMB)
	limit := textformat.FormatMemory(wait.LimitMB)
	if wait.Resource != "" {
		used = textformat.FormatResourceAmount(wait.Used, wait.Resource)
		limit = textformat.FormatResourceAmount(wait.Limit, wait.Resource)
		if wait.Reason == messages.ReasonInsufficientResources.String() {
			template += ", with {used} of {limit} in use"
		}
	}
	replacer := strings.NewReplacer(
		"{queue}", cmp.Or(wait.Queue, appQueue),
		"{resource}", cmp.Or(wait.Resource, "memory"),
		"{used}", used,
		"{limit}", limit)
	return textformat.QuoteUnprintable(replacer.Replace(template))
}
