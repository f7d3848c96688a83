package rm_test

import (
	"errors"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/scheduler"
)

func TestRefreshCannotChangeTheScheduler(t *testing.T) {
	const classKey = "yarn.resourcemanager.scheduler.class"
	fixtures := []*fixture{
		{properties: map[string]string{classKey: "FairScheduler"}},
		{properties: map[string]string{
			"yarn.scheduler.capacity.root.queues":     "a",
			"yarn.scheduler.capacity.root.a.capacity": "100",
		}},
	}
	for _, initialFixture := range fixtures {
		initial := testutil.Must(initialFixture.parseConfig())
		running := initial.Scheduler.NewScheduler(scheduler.NewClusterState(initial.Common, 0, nil))
		for _, nextFixture := range fixtures {
			next := testutil.Must(nextFixture.parseConfig()).Scheduler
			var expected error
			if nextFixture != initialFixture {
				expected = scheduler.ErrSchedulerChanged
			}
			if actual := next.RefreshScheduler(running); !errors.Is(actual, expected) {
				t.Errorf("refresh from %s to %s: expected %v, actual %v",
					initial.Scheduler.SchedulerName(), next.SchedulerName(), expected, actual)
			}
		}
	}
}
