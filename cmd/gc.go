package cmd

import (
	"os"
	"runtime/debug"
)

const (
	largeClusterNodeCount = 10_000
	largeClusterGCPercent = 35
)

// heapBallast delays the first garbage collections, which would otherwise take a fifth of the time of a short run. It
// is never written, so it uses no physical memory.
var heapBallast = make([]byte, 24<<20)

// configureGarbageCollector lowers the heap growth target for a large cluster, whose live heap is hundreds of megabytes
// and would double under the default. $GOGC takes precedence.
func configureGarbageCollector(nodeCount int) {
	if nodeCount >= largeClusterNodeCount && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(largeClusterGCPercent)
	}
}
