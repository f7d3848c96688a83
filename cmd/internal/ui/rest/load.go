package rest

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// registerLoadMetrics adds the metrics of the emulator itself. They cover the last second of wall-clock time.
func registerLoadMetrics(registry *prometheus.Registry, load live.Load) {
	const millisecondsPerSecond = 1000
	newGauge := func(name, help string, labelNames ...string) *prometheus.GaugeVec {
		options := prometheus.GaugeOpts{Namespace: "yarnlab", Name: name, Help: help}
		return promauto.With(registry).NewGaugeVec(options, labelNames)
	}
	newGauge("speed", "Emulated seconds per wall-clock second.").WithLabelValues().Set(load.AchievedSpeed)
	overloaded := newGauge("overloaded", "1 if the run has been too late to be trusted.").WithLabelValues()
	if load.Overload != "" {
		overloaded.Set(1)
	}
	depth := newGauge("mailbox_depth", "Greatest number of messages in the mailbox of one role.", "role")
	latency := newGauge("handling_latency_seconds", "Wall-clock time from entering a mailbox until being handled.",
		"role", "quantile")
	lateness := newGauge("lateness_seconds", "Emulated time from being due until being handled.", "role", "quantile")
	for _, role := range load.Roles {
		depth.WithLabelValues(role.Role).Set(float64(role.MaxMailboxDepth))
		latency.WithLabelValues(role.Role, "0.5").Set(role.Latency.P50 / millisecondsPerSecond)
		latency.WithLabelValues(role.Role, "0.99").Set(role.Latency.P99 / millisecondsPerSecond)
		latency.WithLabelValues(role.Role, "1").Set(role.Latency.Max / millisecondsPerSecond)
		lateness.WithLabelValues(role.Role, "0.5").Set(messages.ConvertToSeconds(role.Lateness.P50))
		lateness.WithLabelValues(role.Role, "0.99").Set(messages.ConvertToSeconds(role.Lateness.P99))
		lateness.WithLabelValues(role.Role, "1").Set(messages.ConvertToSeconds(role.Lateness.Max))
	}
}
