package hadoop

import (
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption/proportional"
)

// parseWithMonitorEnabled parses a configuration with one queue, the scheduling monitor enabled, and key set to value.
// Every property is at yarn-site.xml:7.
func parseWithMonitorEnabled(key, value string) (*Settings, error) {
	position := source.Position{File: "yarn-site.xml", Line: 7}
	return ParseSettings(Input{Overrides: []hadoopxml.Property{
		hadoopxml.NewProperty(CapacityPrefix+"root.queues", "a", position),
		hadoopxml.NewProperty(CapacityPrefix+"root.a.capacity", "100", position),
		hadoopxml.NewProperty(monitorEnableKey, "true", position),
		hadoopxml.NewProperty(key, value, position),
	}})
}

func TestInvalidPreemptionSettingsAreRejected(t *testing.T) {
	for key, value := range map[string]string{
		preemptionPrefix + "monitoring_interval":        "0",
		preemptionPrefix + "max_wait_before_kill":       "15s",
		preemptionPrefix + "total_preemption_per_round": "10%",
		intraQueuePrefix + "preemption-order-policy":    "fair_first",
	} {
		expected := "yarn-site.xml:7: " + key
		if _, err := parseWithMonitorEnabled(key, value); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s=%s: expected an error containing %q, actual %v", key, value, expected, err)
		}
	}
}

func TestUnknownMonitorPolicyWarnsAndDisablesPreemption(t *testing.T) {
	settings := testutil.Must(parseWithMonitorEnabled(monitorPoliciesKey, "com.example.CustomPolicy"))
	if settings.Preemption != nil || len(settings.Warnings) != 1 {
		t.Errorf("expected no policy and one warning, actual %+v and %v", settings.Preemption, settings.Warnings)
	}
}

func TestMaximumGracePeriodDoesNotOverflow(t *testing.T) {
	settings := testutil.Must(parseWithMonitorEnabled(preemptionPrefix+"max_wait_before_kill", "9223372036854775807"))
	actual := settings.Preemption.(*proportional.Config).MaxWaitBeforeKill
	if actual < 1e6*messages.Hour || 4*actual > messages.Never {
		t.Errorf("expected MaxWaitBeforeKill between a million hours and Never/4, actual %d", actual)
	}
}
