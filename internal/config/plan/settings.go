package plan

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
)

// RM is the configuration of the ResourceManager.
type RM = rm.Config

// HadoopSettings holds the typed values of Hadoop's configuration, without the text that they were parsed from.
type HadoopSettings struct {
	RM

	NodeCapability        messages.Resources // The default for a node that does not specify its resources.
	NodeHeartbeatInterval messages.Duration
	ReduceSlowStart       float64 // The default for a MapReduce job that does not specify it.
	MapReduce             am.MapReduceConfig
	FrameworkSizes        FrameworkSizes
	ResourceTypes         []string // The custom resource types, in declaration order.
}

// FrameworkSizes holds the container sizes that MapReduce and Tez are configured with.
type FrameworkSizes struct {
	MapReduceAM, Map, Reduce messages.Resources
	TezAM, TezTask           messages.Resources
}
