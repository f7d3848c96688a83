package timeline

import (
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// The maximum number of buckets in a time series. Nodes use the coarse limit, because they are numerous and are drawn
// small.
const (
	maxFineBuckets   = 1024
	maxCoarseBuckets = 256
)

// timeSeries holds a sum for each of a sequence of equal time buckets. When it would exceed its maximum bucket count,
// it doubles the bucket width, so its memory is bounded for a run of any length.
type timeSeries struct {
	widthExponent uint8 // A bucket is 2^widthExponent seconds wide.
	sums          []float64
}

// computeWidthExponent returns the smallest width exponent with which maxBuckets buckets extend beyond endTime.
func computeWidthExponent(endTime messages.Time, maxBuckets int) uint8 {
	var exponent uint8
	for endTime/(messages.Second<<exponent) >= int64(maxBuckets) {
		exponent++
	}
	return exponent
}

func (s *timeSeries) bucketWidth() messages.Duration { return messages.Second << s.widthExponent }

// ensureBucket extends the series to include time, with at most maxBuckets buckets, and returns the index for time.
func (s *timeSeries) ensureBucket(time messages.Time, maxBuckets int) int {
	index := time / s.bucketWidth()
	if index >= int64(len(s.sums)) {
		s.mergeBuckets(computeWidthExponent(time, maxBuckets))
		index = time / s.bucketWidth()
		missingCount := max(0, int(index)+1-len(s.sums))
		s.sums = append(s.sums, make([]float64, missingCount)...)
	}
	return int(index)
}

// mergeBuckets downsamples the series in place to widthExponent. It does nothing if the buckets are at least that wide.
func (s *timeSeries) mergeBuckets(widthExponent uint8) {
	if widthExponent <= s.widthExponent {
		return
	}
	shift := widthExponent - s.widthExponent
	for i, sum := range s.sums {
		s.sums[i] = 0
		s.sums[i>>shift] += sum
	}
	lastIndex := (len(s.sums) - 1) >> shift
	s.sums = s.sums[:lastIndex+1]
	s.widthExponent = widthExponent
}

// incrementCount counts one occurrence at time.
func (s *timeSeries) incrementCount(time messages.Time) {
	index := s.ensureBucket(time, maxFineBuckets)
	s.sums[index]++
}

// listNonzeroCounts returns flattened pairs of a bucket index on axis and that bucket's count, omitting zero counts.
func (s *timeSeries) listNonzeroCounts(axis timeAxis) []int64 {
	merged := timeSeries{widthExponent: s.widthExponent, sums: slices.Clone(s.sums)}
	merged.mergeBuckets(axis.widthExponent)
	pairs := []int64{}
	for i, count := range merged.sums {
		if count > 0 {
			pairs = append(pairs, int64(i), int64(count))
		}
	}
	return pairs
}

// gauge is a value that changes over time. Its timeSeries holds the integral over each bucket, up to updateTime.
type gauge struct {
	timeSeries
	value      int64
	updateTime messages.Time
	isCoarse   bool // It has at most maxCoarseBuckets, and not maxFineBuckets.
}

func (g *gauge) addValue(now messages.Time, delta int64) { g.setValue(now, g.value+delta) }

func (g *gauge) setValue(now messages.Time, value int64) {
	if g.value != 0 {
		g.integrateUntil(now)
	}
	g.value = value
	g.updateTime = now
}

// integrateUntil adds the integral of the current value, from updateTime to now, to the buckets that it overlaps.
func (g *gauge) integrateUntil(now messages.Time) {
	maxBuckets := maxFineBuckets
	if g.isCoarse {
		maxBuckets = maxCoarseBuckets
	}
	g.ensureBucket(now, maxBuckets)
	width := g.bucketWidth()
	for start := g.updateTime; start < now; {
		index := start / width
		end := min((index+1)*width, now)
		// The outer conversion prevents a fused multiply-add, so the result is the same on every architecture.
		g.sums[index] += float64(float64(g.value) * float64(end-start))
		start = end
	}
}

// accumulateIntegrals adds the gauge's integral over each bucket of axis to the corresponding element of sums, and
// returns the total. It does not modify the gauge.
func (g *gauge) accumulateIntegrals(sums []float64, axis timeAxis) (total float64) {
	snapshot := *g
	snapshot.sums = slices.Clone(g.sums)
	snapshot.setValue(axis.endTime, 0)
	snapshot.mergeBuckets(axis.widthExponent)
	for i, integral := range snapshot.sums[:min(len(snapshot.sums), len(sums))] {
		sums[i] += integral
		total += integral
	}
	return total
}

// computeMeans returns the gauge's mean over each bucket of axis, divided by unit.
func (g *gauge) computeMeans(axis timeAxis, unit float64) []float32 {
	integrals := make([]float64, axis.bucketCount())
	g.accumulateIntegrals(integrals, axis)
	means := make([]float32, len(integrals))
	for i, integral := range integrals {
		duration := min(axis.bucketWidth(), axis.endTime-int64(i)*axis.bucketWidth())
		means[i] = roundForChart(integral / unit / float64(duration))
	}
	return means
}

// roundForChart removes the decimals that a chart cannot show, to keep the JSON small.
func roundForChart(value float64) float32 {
	if value >= 100 {
		return float32(math.Round(value))
	}
	return float32(math.Round(value*100) / 100)
}

// timeAxis divides the time from 0 to endTime into equal buckets, of which the last may be partial.
type timeAxis struct {
	endTime       messages.Time
	widthExponent uint8
}

func newTimeAxis(endTime messages.Time, maxBuckets int) timeAxis {
	return timeAxis{endTime: endTime, widthExponent: computeWidthExponent(endTime, maxBuckets)}
}

func (a timeAxis) bucketWidth() messages.Duration { return messages.Second << a.widthExponent }

func (a timeAxis) bucketCount() int { return int((a.endTime + a.bucketWidth() - 1) / a.bucketWidth()) }
