package rundir

import (
	"math"
	"time"

	"github.com/yarnlab/yarnlab/results"
)

const (
	usageFormatVersion = 1
	bytesPerMB         = 1 << 20
)

// measureRun sets the format and the host measurements in usage, for a run that began at startTime and covered
// emulatedSeconds.
func measureRun(usage *results.ResourceUsage, startTime time.Time, emulatedSeconds float64) {
	wallTime := max(time.Since(startTime), time.Microsecond)
	cpuTime, peakMemoryBytes := MeasureProcessUsage()
	usage.Format = usageFormatVersion
	usage.PeakMemoryMB = peakMemoryBytes / bytesPerMB
	usage.WallS = roundToThousandths(wallTime.Seconds())
	usage.CPUS = roundToThousandths(cpuTime.Seconds())
	usage.Speed = roundToThousandths(emulatedSeconds / wallTime.Seconds())
}

func roundToThousandths(value float64) float64 { return math.Round(value*1000) / 1000 }
