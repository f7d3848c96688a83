package factory

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

var randomCrashKey = actors.KeyOf("random crash")

func (f *RoleFactory) newDriverConfig() driver.Config {
	config := driver.Config{
		Apps:              f.plan.Apps,
		NodeCount:         uint32(len(f.plan.Nodes)),
		TimeLimit:         f.plan.EndTime,
		LastChangeTime:    f.plan.ComputeLastChangeTime(),
		RMResponseTimeout: f.plan.Hadoop.MaxExpiryDelay(),
		KeepRunning:       f.options.KeepRunning,
	}
	var refreshCount uint32
	processCounts := map[messages.Addr]uint64{} // The random crashes so far, by target.
	for i := range f.plan.Faults {
		planned := &f.plan.Faults[i]
		fault := driver.Fault{StartTime: planned.StartTime, EndTime: planned.EndTime, Description: planned.Description}
		if planned.Kind == plan.FaultCrash {
			fault.CrashTarget = planned.Targets[0]
			fault.RecoverContainers = planned.RecoverContainers
		}
		if planned.Kind == plan.FaultRefreshQueues {
			refreshCount++
			fault.RefreshVersion = refreshCount
		}
		if planned.MTBF == 0 {
			config.Faults = append(config.Faults, fault)
			continue
		}
		// The description names the target. Unlike its id, that does not change when other nodes are added or removed.
		targetKey := randomCrashKey.DeriveKey(uint64(actors.KeyOf(planned.Description)))
		config.RandomCrashes = append(config.RandomCrashes, driver.RandomCrash{
			Fault:      fault,
			MeanUptime: planned.MTBF,
			Outage:     planned.Outage,
			Key:        targetKey.DeriveKey(processCounts[fault.CrashTarget]),
		})
		processCounts[fault.CrashTarget]++
	}
	return config
}
