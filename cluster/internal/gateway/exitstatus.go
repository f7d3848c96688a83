package gateway

import (
	"cmp"
	"strings"

	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/messages"
)

// The values of Hadoop's ContainerExitStatus.
const (
	exitSuccess                  = 0
	exitAborted                  = -100
	exitPreempted                = -102
	exitKilledByAM               = -105
	exitKilledByRM               = -106
	exitKilledAfterAppCompletion = -107
	exitInvalid                  = -1000
)

// maxDiagnosticsSize is the default of yarn.app.attempt.diagnostics.limit.kc, in bytes.
const maxDiagnosticsSize = 64 << 10

// truncateText returns the end of text as valid UTF-8, which the protocol's strings require.
func truncateText(text string) string {
	return strings.ToValidUTF8(text[max(len(text)-maxDiagnosticsSize, 0):], "?")
}

// describeExit returns Hadoop's exit status and diagnostics for a container that ended with cause.
func (c *container) describeExit(cause messages.Cause) (exitStatus int32, diagnostics string) {
	switch cause {
	case messages.Cause_DONE:
		return exitSuccess, ""
	case messages.Cause_FAILED:
		return cmp.Or(c.exitCode, 1), cmp.Or(c.exitMessage, "The container failed because of an injected fault.")
	case messages.Cause_STOPPED:
		return exitKilledByAM, "Container killed by the ApplicationMaster."
	case messages.Cause_RELEASED:
		return exitAborted, "Container released by application"
	case messages.Cause_PREEMPTED:
		return exitPreempted, "Container preempted by scheduler"
	case messages.Cause_EXPIRED:
		return exitAborted, "Container expired since it was unused"
	case messages.Cause_NODE_LOST:
		return exitAborted, "Container released on a *lost* node"
	case messages.Cause_ATTEMPT_ENDED:
		return exitKilledAfterAppCompletion, "Container of a completed application"
	case messages.Cause_REFUSED:
		return exitAborted, "The NodeManager rejected the container's token, which has expired or predates its restart"
	default:
		return exitKilledByRM, "Container Killed by ResourceManager"
	}
}

func (g *Gateway) buildCompletedStatus(record *container, cause messages.Cause) *pb.ContainerStatus {
	exitStatus, diagnostics := record.describeExit(cause)
	return &pb.ContainerStatus{
		ContainerId: record.encodeID(),
		State:       pb.ContainerState_C_COMPLETE.Enum(),
		Diagnostics: &diagnostics,
		ExitStatus:  &exitStatus,
		Capability:  g.encodeResource(record.grant.Size.ToResources()),
	}
}
