package results

import (
	"maps"
	"slices"
)

// Comparison holds the results of several variants on the same seeds.
type Comparison struct {
	Format int      `json:"format"`
	Name   string   `json:"name"` // Of the baseline's scenario.
	Seeds  []uint64 `json:"seeds"`
	// JobTimeError is the baseline's mean Totals.JobTimeError, or nil if the scenario has no observed times. With it,
	// no interval of a change is narrower than the variation between two runs.
	JobTimeError *float64 `json:"job_time_error,omitempty"`
	// Axes lists what differs between the variants, in the order of the --vary flags.
	Axes []Axis `json:"axes,omitempty"`
	// CustomMetrics lists the metrics of [VariantResult.Metrics].
	CustomMetrics []CustomMetric `json:"custom_metrics,omitempty"`
	// Variants starts with the baseline, with which each other variant is compared.
	Variants []*VariantResult `json:"variants"`
}

// Axis is one varied key.
type Axis struct {
	Key string `json:"key"`
	// Values holds its distinct values, in the order of the variants.
	Values []string `json:"values"`
	// Positions holds Values as numbers, in milliseconds, MiB or MiB/s if they have such a unit. It is nil unless they
	// are all quantities of one kind.
	Positions []float64 `json:"positions,omitempty"`
}

// CustomMetric is a named expression over the summary. Lower is better.
type CustomMetric struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// Run is the result of one variant on one seed.
type Run struct {
	Seed    uint64
	Outcome string
	EndS    float64
	Totals  Totals
	// Metrics is indexed like [Comparison.CustomMetrics]. An element is infinite if its expression has no value.
	Metrics []Number
}

// VariantResult holds the results of one variant on all seeds.
type VariantResult struct {
	Name string `json:"name"`
	// Settings holds its value on each of [Comparison.Axes], by key.
	Settings map[string]string `json:"set,omitempty"`
	// SchedulingMode is [Summary.SchedulingMode].
	SchedulingMode string `json:"scheduling_mode"`
	// OutcomeCounts is the number of runs with each outcome.
	OutcomeCounts map[string]int `json:"outcomes"`
	// UnmetRunCount is the number of runs in which an expectation of the scenario is false.
	UnmetRunCount int `json:"unmet"`
	// UnmetExpectations has one message for each expectation that is false in some run, from the first such seed.
	UnmetExpectations []string `json:"unmet_expectations,omitempty"`
	// Diagnosis is that of the first run that ended in a livelock or, if there is none, that finished no application.
	Diagnosis string       `json:"diagnosis,omitempty"`
	Totals    *QueueResult `json:"totals"`
	// Queues has each leaf queue that had an application, by path.
	Queues map[string]*QueueResult `json:"queues"`
	// Metrics has each of [Comparison.CustomMetrics], by name.
	Metrics map[string]MetricResult `json:"metrics,omitempty"`
	// Runs is indexed like [Comparison.Seeds].
	Runs []Run `json:"-"`
}

// Passed reports whether every run satisfied the invariants and the expectations of its scenario.
func (c *Comparison) Passed() bool {
	return !slices.ContainsFunc(c.Variants, func(variant *VariantResult) bool {
		return variant.OutcomeCounts[OutcomeViolated] > 0 || variant.UnmetRunCount > 0
	})
}

// HasLoss reports whether, in any variant, a queue or the whole cluster loses in a metric that decides its verdict,
// or a custom metric loses.
func (c *Comparison) HasLoss() bool {
	for _, variant := range c.Variants {
		for _, queue := range append(slices.Collect(maps.Values(variant.Queues)), variant.Totals) {
			if queue != nil && (queue.Verdict == VerdictLoses || queue.Verdict == VerdictMixed) {
				return true
			}
		}
		for _, metric := range variant.Metrics {
			if metric.Change != nil && metric.Change.Verdict == VerdictLoses {
				return true
			}
		}
	}
	return false
}

// QueueResult holds the metrics of one queue, or of the whole cluster, in one variant.
type QueueResult struct {
	// Verdict combines the changes of all metrics. It is empty in the baseline.
	Verdict Verdict `json:"verdict,omitempty"`
	// Reason is set if the variant loses because it does less than the baseline, whatever its other metrics are.
	Reason string `json:"reason,omitempty"`
	// Metrics is keyed by the path of the metric in a summary, such as wait_s.mean.
	Metrics map[string]MetricResult `json:"figures"`
}

// MetricResult is the estimate of one metric in one variant, and its change from the baseline.
type MetricResult struct {
	Estimate
	Change *Change `json:"change,omitempty"`
}

// Estimate is a mean over seeds, with its 95% confidence interval from Student's t-distribution.
type Estimate struct {
	// Mean is infinite if the value is unbounded on some seed.
	Mean Number `json:"mean"`
	// Low and High are the limits of the interval. They are nil if SeedCount is 1 or Mean is infinite.
	Low       *float64 `json:"low"`
	High      *float64 `json:"high"`
	SeedCount int      `json:"seeds"`
}

// Change is the mean of the paired differences of a metric: the variant's value minus the baseline's on each seed.
type Change struct {
	Estimate
	// Percent is the change relative to the baseline's mean. It is nil if that mean is zero.
	Percent *float64 `json:"percent"`
	Verdict Verdict  `json:"verdict"`
}

// Verdict classifies the change of a metric, or of all metrics of a queue. A change is significant if its confidence
// interval excludes zero.
type Verdict string

const (
	// VerdictGains is a significant improvement.
	VerdictGains Verdict = "gains"
	// VerdictLoses is a significant regression.
	VerdictLoses Verdict = "loses"
	// VerdictSlight is a significant change of less than 1%.
	VerdictSlight Verdict = "slight"
	// VerdictSame means that the values are equal on every seed.
	VerdictSame Verdict = "same"
	// VerdictUnclear means that the confidence interval contains zero, that there is only one seed, or that the
	// metric improves in a variant that does less than the baseline.
	VerdictUnclear Verdict = "unclear"
	// VerdictMixed applies only to a queue, which gains in one metric and loses in another.
	VerdictMixed Verdict = "mixed"
)
