package messages

import (
	"fmt"
	"strconv"
)

// NodeID identifies a node. A scenario's nodes are numbered from 1; zero means none.
type NodeID uint32

// AppID identifies an application. A scenario's are numbered from 1 in order of submission, and those that are added
// during a run follow them. Zero means none.
type AppID uint32

// ContainerID packs an [AppID], the ResourceManager's epoch and a sequence number; zero means none. It is an alias so
// that the protocol's repeated uint64 fields need no copying.
type ContainerID = uint64

const (
	sequenceBits = 28
	epochBits    = 12
)

// NewContainerID returns the id of a container of appID. epoch counts the restarts of the ResourceManager, and
// sequenceNumber counts the application's containers in that epoch from 1, across attempts.
func NewContainerID(appID AppID, epoch, sequenceNumber uint32) ContainerID {
	return uint64(appID)<<(epochBits+sequenceBits) | uint64(epoch)<<sequenceBits | uint64(sequenceNumber)
}

// ExtractAppID returns the application that owns the container.
func ExtractAppID(id ContainerID) AppID { return AppID(id >> (epochBits + sequenceBits)) }

// ExtractEpoch returns the epoch in which the container was allocated.
func ExtractEpoch(id ContainerID) uint32 { return uint32(id>>sequenceBits) & (1<<epochBits - 1) }

// ExtractSequenceNumber returns the container's sequence number within its application and epoch.
func ExtractSequenceNumber(id ContainerID) uint32 { return uint32(id) & (1<<sequenceBits - 1) }

// FormatContainerName returns "etl.7" for container 7 of appName "etl", or "etl.e2.7" if it is of epoch 2.
func FormatContainerName(appName string, id ContainerID) string {
	if epoch := ExtractEpoch(id); epoch > 0 {
		return fmt.Sprintf("%s.e%d.%d", appName, epoch, ExtractSequenceNumber(id))
	}
	return appName + "." + strconv.FormatUint(uint64(ExtractSequenceNumber(id)), 10)
}
