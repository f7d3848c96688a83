//go:build unix

package rundir

import (
	"runtime"
	"syscall"
	"time"
)

// MeasureProcessUsage returns the total CPU time and the largest peak resident memory of this process and of the
// children that it has waited for.
func MeasureProcessUsage() (cpuTime time.Duration, peakMemoryBytes int64) {
	var maxRSS int64
	for _, target := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(target, &usage); err != nil {
			continue
		}
		cpuTime += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		maxRSS = max(maxRSS, int64(usage.Maxrss)) //nolint:unconvert // Maxrss is an int32 on some platforms.
	}
	if runtime.GOOS == "darwin" {
		return cpuTime, maxRSS
	}
	return cpuTime, maxRSS << 10 // The other platforms report KiB.
}
