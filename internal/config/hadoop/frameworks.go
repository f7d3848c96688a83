package hadoop

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	amHeartbeatKey = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms"
	slowStartKey   = "mapreduce.job.reduce.slowstart.completedmaps"

	mapReduceAMMemoryKey = "yarn.app.mapreduce.am.resource.mb"
	mapReduceAMVCoresKey = "yarn.app.mapreduce.am.resource.cpu-vcores"
	mapMemoryKey         = "mapreduce.map.memory.mb"
	mapVCoresKey         = "mapreduce.map.cpu.vcores"
	reduceMemoryKey      = "mapreduce.reduce.memory.mb"
	reduceVCoresKey      = "mapreduce.reduce.cpu.vcores"
	tezAMMemoryKey       = "tez.am.resource.memory.mb"
	tezAMVCoresKey       = "tez.am.resource.cpu.vcores"
	tezTaskMemoryKey     = "tez.task.resource.memory.mb"
	tezTaskVCoresKey     = "tez.task.resource.cpu.vcores"

	mapReduceAttemptsKey  = "mapreduce.am.max-attempts"
	tezAttemptsKey        = "tez.am.max.app.attempts"
	runningMapLimitKey    = "mapreduce.job.running.map.limit"
	runningReduceLimitKey = "mapreduce.job.running.reduce.limit"
	reduceRampupKey       = "yarn.app.mapreduce.am.job.reduce.rampup.limit"
	reducePreemptionKey   = "yarn.app.mapreduce.am.job.reduce.preemption.limit"
	unconditionalDelayKey = "mapreduce.job.reducer.unconditional-preempt.delay.sec"

	noteTaskFailures  = "the fourth failure of a task fails its app"
	noteNoSpeculation = "no task is run speculatively"
	noteUseLabel      = "set `label` in the app or in its stage"
	noteUseExecutors  = "set `executors` in the app"
	noteUseHold       = "set `hold` in the app"
	noteDefaultSize   = "the default for apps that do not specify it"
)

var frameworkKeys = []keyInfo{
	{name: amHeartbeatKey, note: "applies to every kind of application"},
	{name: slowStartKey, note: "the default of `slow_start`"},
	{name: mapReduceAMMemoryKey, note: noteDefaultSize},
	{name: mapReduceAMVCoresKey, note: noteDefaultSize},
	{name: mapMemoryKey, note: noteDefaultSize},
	{name: mapVCoresKey, note: noteDefaultSize},
	{name: reduceMemoryKey, note: noteDefaultSize},
	{name: reduceVCoresKey, note: noteDefaultSize},
	{name: tezAMMemoryKey, note: noteDefaultSize},
	{name: tezAMVCoresKey, note: noteDefaultSize},
	{name: tezTaskMemoryKey, note: noteDefaultSize},
	{name: tezTaskVCoresKey, note: noteDefaultSize},
	{name: mapReduceAttemptsKey, note: "the default of `am.max_attempts`"},
	{name: tezAttemptsKey, note: "the default of `am.max_attempts`"},
	{name: runningMapLimitKey},
	{name: runningReduceLimitKey},
	{name: reduceRampupKey},
	{name: reducePreemptionKey},
	{name: unconditionalDelayKey},

	newUnmodelledKey("mapreduce.job.reducer.preempt.delay.sec", "0", "reduces are released as soon as no map fits"),
	newUnmodelledKey("mapreduce.map.maxattempts", "4", noteTaskFailures),
	newUnmodelledKey("mapreduce.reduce.maxattempts", "4", noteTaskFailures),
	newUnmodelledKey("mapreduce.map.failures.maxpercent", "0", noteTaskFailures),
	newUnmodelledKey("mapreduce.reduce.failures.maxpercent", "0", noteTaskFailures),
	newUnmodelledKey("mapreduce.map.speculative", "false", noteNoSpeculation),
	newUnmodelledKey("mapreduce.reduce.speculative", "false", noteNoSpeculation),
	newUnmodelledKey("mapreduce.job.ubertask.enable", "false", "no task runs in the ApplicationMaster's container"),
	newUnmodelledKey("mapreduce.job.max.map", "-1", "a job is not rejected for its number of maps"),
	newUnmodelledKey("mapreduce.job.maxtaskfailures.per.tracker", "3", "task failures do not blacklist a node"),
	newUnmodelledKey("mapreduce.job.num-opportunistic-maps-percent", "0",
		"every container has the execution type GUARANTEED"),
	newUnmodelledKey("mapreduce.job.queuename", "default", "set `queue` in the app"),
	newUnmodelledKey("mapreduce.job.priority", "DEFAULT", "set `priority` in the app"),
	newUnmodelledKey("mapreduce.<scope>.node-label-expression", "", noteUseLabel),
	newUnmodelledKey("mapreduce.<scope>.resource.<type>", "", "set the size in the app's stage"),
	newUnmodelledKey("yarn.app.mapreduce.am.preemption.policy", "", "set `on_preempt` in the app"),
	newUnmodelledKey("tez.queue.name", "", "set `queue` in the app"),
	newUnmodelledKey("tez.am.container.reuse.enabled", "true", "use `kind: batch` for one container per task"),
	newUnmodelledKey("tez.am.container.idle.release-timeout-min.millis", "5000", noteUseHold),
	newUnmodelledKey("tez.am.container.idle.release-timeout-max.millis", "10000", noteUseHold),
	newUnmodelledKey("tez.am.session.min.held-containers", "0", "every idle container is released after `hold`"),
	newUnmodelledKey("tez.am.task.max.failed.attempts", "4", noteTaskFailures),
	newUnmodelledKey("tez.am.speculation.enabled", "false", noteNoSpeculation),
	newUnmodelledKey("spark.executor.instances", "", noteUseExecutors),
	newUnmodelledKey("spark.executor.memory*", "", noteUseExecutors),
	newUnmodelledKey("spark.executor.cores", "", "set `slots` in the app"),
	newUnmodelledKey("spark.dynamicAllocation.*", "", "set `executors` and `hold` in the app"),
	newUnmodelledKey("spark.driver.memory*", "", "set `am.memory` in the app"),
	newUnmodelledKey("spark.shuffle.service.enabled", "false", "set `shuffle_service` in the app"),
	newUnmodelledKey("spark.speculation", "false", noteNoSpeculation),
}

// parseFrameworkSettings reads the defaults of MapReduce and Tez applications.
func parseFrameworkSettings(r *propertyReader, settings *Settings) {
	defaults := am.DefaultSpec("mapreduce")
	settings.ReduceSlowStart = readFraction(r, slowStartKey, defaults.SlowStart)
	defaultDelaySeconds := int(defaults.MapReduce.UnconditionalPreemptionDelay / messages.Second)
	settings.MapReduce = am.MapReduceConfig{
		MaxRunningMaps:               r.readInt(runningMapLimitKey, 0),
		MaxRunningReduces:            r.readInt(runningReduceLimitKey, 0),
		ReduceRampupLimit:            readFraction(r, reduceRampupKey, defaults.MapReduce.ReduceRampupLimit),
		ReducePreemptionLimit:        readFraction(r, reducePreemptionKey, defaults.MapReduce.ReducePreemptionLimit),
		UnconditionalPreemptionDelay: int64(r.readInt(unconditionalDelayKey, defaultDelaySeconds)) * messages.Second,
	}
	settings.MaxAttemptsByKind = map[string]uint32{
		"mapreduce": readAttemptLimit(r, mapReduceAttemptsKey, 2),
		"tez":       readAttemptLimit(r, tezAttemptsKey, 2),
	}
	settings.FrameworkSizes = plan.FrameworkSizes{
		MapReduceAM: readContainerSize(r, mapReduceAMMemoryKey, mapReduceAMVCoresKey, 1536),
		Map:         readContainerSize(r, mapMemoryKey, mapVCoresKey, 1024),
		Reduce:      readContainerSize(r, reduceMemoryKey, reduceVCoresKey, 1024),
		TezAM:       readContainerSize(r, tezAMMemoryKey, tezAMVCoresKey, 1024),
		TezTask:     readContainerSize(r, tezTaskMemoryKey, tezTaskVCoresKey, 1024),
	}
}

func readFraction(r *propertyReader, key string, defaultValue float64) float64 {
	fraction := r.readDouble(key, defaultValue)
	if fraction < 0 || fraction > 1 {
		r.rejectKey(key, "must be a fraction in [0, 1], got %v", fraction)
	}
	return fraction
}

// readContainerSize reads a size. An amount that is not positive, such as MapReduce's -1, selects the default.
func readContainerSize(r *propertyReader, memoryKey, vcoresKey string, defaultMB int64) messages.Resources {
	size := messages.Resources{MemoryMB: int64(r.readInt(memoryKey, 0)), VCores: max(int64(r.readInt(vcoresKey, 0)), 1)}
	if size.MemoryMB <= 0 {
		size.MemoryMB = defaultMB
	}
	return size
}
