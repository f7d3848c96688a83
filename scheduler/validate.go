package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// QueueInfo holds the properties of a queue that are needed to validate and normalize its resource requests. A
// scheduler keeps one in each of its queues, and may modify it.
type QueueInfo struct {
	Path             string
	MaxAllocation    Resources // Zero selects the cluster's maximum allocation.
	DefaultLabel     string
	AccessibleLabels []string // The node labels that requests may specify. "*" matches every label.
	// DeniedResources marks the resource types whose maximum in the queue is zero. A request for one is rejected.
	DeniedResources [messages.DimensionCount]bool
}

// CanAccessLabel reports whether requests in the queue may specify label. Every queue can access the default partition.
func (q *QueueInfo) CanAccessLabel(label string) bool {
	return label == "" || slices.Contains(q.AccessibleLabels, "*") || slices.Contains(q.AccessibleLabels, label)
}

// ValidateResourceRequests returns an error for the first invalid element of requests. The whole allocate call is then
// rejected, as with Hadoop's InvalidResourceRequestException.
func (s *ClusterState) ValidateResourceRequests(app *App, requests []ResourceRequest) error {
	for i := range requests {
		if err := s.validateResourceRequest(app, &requests[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *ClusterState) validateResourceRequest(app *App, request *ResourceRequest) error {
	if err := s.validateCapability(request.Capability, app.Queue); err != nil {
		return err
	}
	if err := s.ValidateDeniedResources(request.Capability, app.Queue); err != nil {
		return err
	}
	if request.ResourceName == anyResourceName {
		return s.validateLabel(cmp.Or(request.Label, app.Label), app.Queue)
	}
	if request.Label != "" {
		return fmt.Errorf("the request for host or rack %s has node label %q; set the label only on the ANY request",
			request.ResourceName, request.Label)
	}
	return nil
}

// NormalizeAMRequest validates and normalizes the AM container request of submission, and sets app.AMResource and
// app.AMPartition. The argument queue is nil if the queue has not been auto-created yet.
func (s *ClusterState) NormalizeAMRequest(app *App, submission Submission, queue *QueueInfo) error {
	label := cmp.Or(s.Config.AMNodeLabel, submission.Label)
	if label == "" && s.Config.NodeLabelsEnabled && s.FindPartition(s.Config.DefaultAMNodeLabel) != nil {
		label = s.Config.DefaultAMNodeLabel
	}
	if !submission.Recovered {
		err := cmp.Or(s.validateCapability(submission.AMResource, queue), s.validateLabel(label, queue))
		if err != nil {
			return fmt.Errorf("invalid ApplicationMaster container request: %w", err)
		}
	}
	if queue != nil {
		label = cmp.Or(label, queue.DefaultLabel)
	}
	app.AMResource = s.normalizeCapability(submission.AMResource, queue)
	app.AMPartition = s.getOrCreatePartition(label)
	return nil
}

// normalizeCapability rounds capability up to a valid container size in queue, or in the cluster if queue is nil.
func (s *ClusterState) normalizeCapability(capability Resources, queue *QueueInfo) Resources {
	return s.Config.Calculator.NormalizeResource(
		capability, s.Config.MinimumAllocation, s.MaxAllocation(queue), s.Config.IncrementAllocation)
}

// validateCapability checks that each resource type of capability is between zero and the maximum allocation of queue.
func (s *ClusterState) validateCapability(capability Resources, queue *QueueInfo) error {
	maximum := s.MaxAllocation(queue)
	if capability.FitsIn(maximum) && (Resources{}).FitsIn(capability) {
		return nil
	}
	for i := range messages.DimensionCount {
		amount := capability.AmountAt(i)
		if amount < 0 {
			return fmt.Errorf("requested %s must not be negative, got %d", s.Config.ResourceTypeName(i), amount)
		}
		if amount > maximum.AmountAt(i) {
			return fmt.Errorf("requested %s %d exceeds the maximum allocation %d; request a smaller container",
				s.Config.ResourceTypeName(i), amount, maximum.AmountAt(i))
		}
	}
	return nil
}

// ValidateDeniedResources returns an error if capability includes one of queue.DeniedResources. After a ResourceManager
// restart, the check is skipped until the nodes have had time to register. A maximum that is a percentage is zero until
// then, which would fail every application whose AM reconnects before the nodes.
func (s *ClusterState) ValidateDeniedResources(capability Resources, queue *QueueInfo) error {
	if s.epoch > 0 && s.isAwaitingNodes() {
		return nil
	}
	for i, denied := range queue.DeniedResources {
		if denied && capability.AmountAt(i) > 0 {
			return fmt.Errorf("requested %s %d, but its maximum in queue %s is 0; raise it or use another queue",
				s.Config.ResourceTypeName(i), capability.AmountAt(i), queue.Path)
		}
	}
	return nil
}

// validateLabel checks that label, or queue.DefaultLabel if label is empty, exists and is accessible to queue.
func (s *ClusterState) validateLabel(label string, queue *QueueInfo) error {
	if label != "" && !s.Config.NodeLabelsEnabled {
		return fmt.Errorf("node label %q is requested, but yarn.node-labels.enabled is false", label)
	}
	if queue == nil {
		return nil
	}
	label = cmp.Or(label, queue.DefaultLabel)
	switch {
	case !queue.CanAccessLabel(label):
		return fmt.Errorf("node label %q is not in the accessible-node-labels of queue %s", label, queue.Path)
	case s.FindPartition(label) == nil:
		return fmt.Errorf("node label %q does not exist in the cluster", label)
	}
	return nil
}
