package messages

import "math"

// Time and Duration are the same type on purpose: an ApplicationMaster adds one to the other with +, as in
// job.Due(job.Now() + messages.Minute), and the protocol carries both as int64.
type (
	// Time is an emulated timestamp, in milliseconds since the start of the run.
	Time = int64
	// Duration is an emulated time interval, in milliseconds.
	Duration = int64
)

// Units of emulated time.
const (
	Millisecond Duration = 1
	Second               = 1000 * Millisecond
	Minute               = 60 * Second
	Hour                 = 60 * Minute
)

// Never is later than every timestamp of a run. Adding a duration to it does not overflow.
const Never Time = math.MaxInt64 / 4

// ConvertToSeconds converts a timestamp or a duration to seconds, the unit of results.
func ConvertToSeconds(duration Duration) float64 { return float64(duration) / float64(Second) }
