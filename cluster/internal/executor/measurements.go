package executor

import (
	"math/bits"

	"github.com/yarnlab/yarnlab/messages"
)

// mantissaBits sets the resolution of a [Histogram]: each power of two has 2^mantissaBits buckets.
const mantissaBits = 3

// Histogram counts non-negative values in buckets whose width is at most an eighth of their lower bound.
type Histogram struct {
	Buckets []int64 `json:",omitempty"`
	Count   int64   `json:",omitempty"`
	Max     int64   `json:",omitempty"`
}

func computeBucketIndex(value int64) int {
	shift := max(bits.Len64(uint64(value))-mantissaBits-1, 0)
	return shift<<mantissaBits + int(value>>shift)
}

// computeBucketMax returns the greatest value of the bucket at index.
func computeBucketMax(index int) int64 {
	shift := max(index>>mantissaBits-1, 0)
	return int64(index-shift<<mantissaBits+1)<<shift - 1
}

func (h *Histogram) addToBucket(index int, count int64) {
	if missingCount := index + 1 - len(h.Buckets); missingCount > 0 {
		h.Buckets = append(h.Buckets, make([]int64, missingCount)...)
	}
	h.Buckets[index] += count
	h.Count += count
}

// AddValue counts value.
func (h *Histogram) AddValue(value int64) {
	h.addToBucket(computeBucketIndex(value), 1)
	h.Max = max(h.Max, value)
}

// AddHistogram counts the values of other.
func (h *Histogram) AddHistogram(other *Histogram) {
	for index, count := range other.Buckets {
		h.addToBucket(index, count)
	}
	h.Max = max(h.Max, other.Max)
}

// ComputeQuantile returns an upper bound on the given quantile, or 0 if the histogram is empty.
func (h *Histogram) ComputeQuantile(quantile float64) int64 {
	var cumulativeCount int64
	for index, count := range h.Buckets {
		cumulativeCount += count
		if float64(cumulativeCount) >= quantile*float64(h.Count) {
			return min(computeBucketMax(index), h.Max)
		}
	}
	return h.Max
}

// RoleMeasurements describes the deliveries to all roles of one kind.
type RoleMeasurements struct {
	// Latency is the wall-clock time from entering the mailbox until the handler returns, in microseconds.
	Latency Histogram `json:",omitzero"`
	// Lateness is the emulated time from the due time until the handler starts, in milliseconds.
	Lateness Histogram `json:",omitzero"`
	// MaxMailboxDepth is the greatest number of deliveries that one role had not finished handling.
	MaxMailboxDepth int `json:",omitempty"`
}

// Measurements describes the work of one or more executors over an interval.
type Measurements struct {
	Roles         [messages.RoleAM + 1]RoleMeasurements // By messages.RoleKind.
	SentCount     int64
	RejectedCount int64 // Invalid messages.
	OverflowCount int64 // Messages that were dropped because a mailbox was full.
}

// AddMeasurements adds other to m.
func (m *Measurements) AddMeasurements(other *Measurements) {
	m.SentCount += other.SentCount
	m.RejectedCount += other.RejectedCount
	m.OverflowCount += other.OverflowCount
	for kind := range m.Roles {
		role := &m.Roles[kind]
		role.Latency.AddHistogram(&other.Roles[kind].Latency)
		role.Lateness.AddHistogram(&other.Roles[kind].Lateness)
		role.MaxMailboxDepth = max(role.MaxMailboxDepth, other.Roles[kind].MaxMailboxDepth)
	}
}

// SumLateness returns the lateness of the deliveries to all roles.
func (m *Measurements) SumLateness() *Histogram {
	var sum Histogram
	for kind := range m.Roles {
		sum.AddHistogram(&m.Roles[kind].Lateness)
	}
	return &sum
}
