//go:build !unix

package rundir

import (
	"runtime/metrics"
	"time"
)

// MeasureProcessUsage returns the Go runtime's estimates of the CPU time and memory of this process, because the
// platform has no getrusage.
func MeasureProcessUsage() (cpuTime time.Duration, peakMemoryBytes int64) {
	samples := []metrics.Sample{
		{Name: "/cpu/classes/total:cpu-seconds"},
		{Name: "/cpu/classes/idle:cpu-seconds"},
		{Name: "/memory/classes/total:bytes"},
	}
	metrics.Read(samples)
	busySeconds := samples[0].Value.Float64() - samples[1].Value.Float64()
	return time.Duration(busySeconds * float64(time.Second)), int64(samples[2].Value.Uint64())
}
