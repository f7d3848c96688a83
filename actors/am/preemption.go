package am

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// preemptionMessage is the latest PreemptionMessage from the ResourceManager.
type preemptionMessage struct {
	seq                 uint64
	containerIDs        []messages.ContainerID // The marked containers, in ascending order.
	includesAMContainer bool
}

func (j *Job) handlePreemptionMessage(message *messages.Preempt) {
	if message.Attempt != j.attempt || message.Seq <= j.preemption.seq || j.state == jobFinishing {
		return
	}
	markedIDs := slices.Sorted(slices.Values(message.Containers))
	for _, containerID := range j.preemption.containerIDs {
		_, isStillMarked := slices.BinarySearch(markedIDs, containerID)
		if container := j.containersByID[containerID]; container != nil && !isStillMarked {
			container.isMarked = false
		}
	}
	_, includesAMContainer := slices.BinarySearch(markedIDs, j.amContainer.Container)
	isAMNewlyMarked := includesAMContainer && !j.preemption.includesAMContainer
	j.preemption = preemptionMessage{
		seq:                 message.Seq,
		containerIDs:        markedIDs,
		includesAMContainer: includesAMContainer,
	}
	j.notifyMarkedContainers()
	if isAMNewlyMarked {
		j.prepareForAMPreemption()
	}
}

// notifyMarkedContainers passes the newly marked containers to the behavior. It also runs after each allocation,
// because a PreemptionMessage can arrive before the allocation of a container that it lists.
func (j *Job) notifyMarkedContainers() {
	var newlyMarked []*Container
	for _, containerID := range j.preemption.containerIDs {
		container := j.containersByID[containerID]
		if container == nil || container.isMarked {
			continue
		}
		container.isMarked = true
		if container.IsUsable() {
			newlyMarked = append(newlyMarked, container)
		}
	}
	if len(newlyMarked) > 0 && j.state != jobFinishing {
		j.behavior.Warned(newlyMarked)
	}
}

// prepareForAMPreemption persists the job's progress for the next attempt, because all containers are killed when the
// ApplicationMaster's is.
func (j *Job) prepareForAMPreemption() {
	j.flushHistory()
	if j.Spec.OnPreempt.canCheckpoint() {
		for _, container := range j.containers {
			container.Save()
		}
	}
}

// Respond applies Spec.OnPreempt and Spec.Negotiate to marked, which it may reorder. It is the default implementation
// of Behavior.Warned.
func (j *Job) Respond(marked []*Container) {
	if j.Spec.OnPreempt == ResponseIgnore || j.Spec.OnPreempt == ResponseFail {
		return
	}
	if j.Spec.Negotiate {
		marked = j.selectSubstitutes(marked)
	}
	if j.Spec.OnPreempt == ResponseAdaptive {
		j.respondAdaptively(marked)
		return
	}
	for _, container := range marked {
		if j.Spec.OnPreempt == ResponseCheckpoint {
			container.SaveAndRelease()
		} else {
			container.Release()
		}
	}
}

// containerClass groups the containers that are interchangeable for preemption.
type containerClass struct {
	size  messages.Resources
	label string
}

func (c *Container) class() containerClass {
	return containerClass{size: c.Size(), label: c.allocation.Label}
}

// selectSubstitutes returns, for each container in marked, the container of the same size and partition that has the
// least unsaved work. YARN's negotiable PreemptionContract requires only that equivalent resources are released.
func (j *Job) selectSubstitutes(marked []*Container) []*Container {
	requiredCounts := map[containerClass]int{}
	for _, container := range marked {
		requiredCounts[container.class()]++
	}
	// A container that was marked earlier is not a candidate: a substitute has already been released for it.
	unmarked := slices.DeleteFunc(slices.Clone(j.containers), (*Container).Warned)
	candidates := slices.Concat(marked, unmarked)
	slices.SortStableFunc(candidates, func(a, b *Container) int {
		return cmp.Compare(a.computeUnsavedWork(), b.computeUnsavedWork())
	})
	var substitutes []*Container
	for _, container := range candidates {
		if class := container.class(); requiredCounts[class] > 0 && container.IsUsable() {
			requiredCounts[class]--
			substitutes = append(substitutes, container)
		}
	}
	return substitutes
}
