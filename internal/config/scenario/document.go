package scenario

// FormatVersion is the version of the scenario format that this release writes.
const FormatVersion = 1

// Document is the content of a scenario file, before defaults are applied and names are resolved.
//
// The types in this file define the format, and their fields are named after the YAML keys. The decoder, --set and
// the JSON Schema are all driven by the yaml struct tags. descriptions.yaml documents the meaning and default of each
// field, so a new field needs a declaration here, an entry there, and the code that uses it.
type Document struct {
	Origin   `yaml:"-"`
	Format   int                          `yaml:"format,omitempty"`
	Name     string                       `yaml:"name,omitempty"`
	Seed     *uint64                      `yaml:"seed,omitempty"`
	Until    *Duration                    `yaml:"until,omitempty"`
	Hadoop   Hadoop                       `yaml:"hadoop,omitempty"`
	Queues   OrderedMap[PropertyMap]      `yaml:"queues,omitempty"`
	Labels   OrderedMap[LabelExclusivity] `yaml:"labels,omitempty"`
	Nodes    []NodeGroup                  `yaml:"nodes"`
	Apps     []App                        `yaml:"apps"`
	AppsFile Path                         `yaml:"apps_file,omitempty"`
	Traces   []Trace                      `yaml:"traces,omitempty"`
	Network  Network                      `yaml:"network,omitempty,flow"`
	Storage  Storage                      `yaml:"storage,omitempty,flow"`
	Faults   []Fault                      `yaml:"faults,omitempty"`
	Expect   []Expectation                `yaml:"expect,omitempty"`
}

// PropertyValue is the unparsed value of a Hadoop property. Package hadoop parses it.
type PropertyValue string

// PropertyMap maps Hadoop property keys, or the per-queue suffixes of such keys, to their values.
type PropertyMap = OrderedMap[PropertyValue]

// Path is the path of a file or directory. The decoder resolves it against the directory of the scenario file.
type Path string

// Hadoop lists the sources of the Hadoop configuration.
type Hadoop struct {
	Origin  `yaml:"-"`
	Conf    []Path             `yaml:"conf,omitempty"`
	Files   OrderedMap[string] `yaml:"files,omitempty"`
	Set     PropertyMap        `yaml:"set,omitempty"`
	Release string             `yaml:"release,omitempty"`
}

// ResourceSpec is the capability of a node or a container. Omitted amounts have a default that depends on the context.
type ResourceSpec struct {
	Memory    Memory            `yaml:"memory,omitempty"`
	VCores    *int64            `yaml:"vcores,omitempty"`
	Resources OrderedMap[int64] `yaml:"resources,omitempty"`
}

// NodeGroup is a set of identical nodes, or the nodes of an SLS node file.
type NodeGroup struct {
	Origin       `yaml:"-"`
	Name         string `yaml:"name,omitempty"`
	Count        *int   `yaml:"count,omitempty"`
	File         Path   `yaml:"file,omitempty"`
	ResourceSpec `yaml:",inline"`
	Racks        int      `yaml:"racks,omitempty"`
	Rack         string   `yaml:"rack,omitempty"`
	Label        string   `yaml:"label,omitempty"`
	At           Duration `yaml:"at,omitempty"`
}

// App is one application or, with Count, a series of identical applications.
type App struct {
	Origin   `yaml:"-"`
	Name     string          `yaml:"name,omitempty"`
	Count    *int            `yaml:"count,omitempty"`
	Every    ArrivalInterval `yaml:"every,omitempty"`
	At       Duration        `yaml:"at,omitempty"`
	Queue    string          `yaml:"queue,omitempty"`
	User     string          `yaml:"user,omitempty"`
	Behavior `yaml:",inline"`
	Observed Observed `yaml:"observed,omitempty,flow"`
	Stages   []Stage  `yaml:"stages,omitempty"`
}

// Behavior configures the ApplicationMaster of an App, or of every job of a Trace.
type Behavior struct {
	Kind       string             `yaml:"kind,omitempty"`
	Priority   *int32             `yaml:"priority,omitempty"`
	Label      string             `yaml:"label,omitempty"`
	AM         AMContainer        `yaml:"am,omitempty,flow"`
	Startup    *DelayRange        `yaml:"startup,omitempty"`
	Blacklist  []string           `yaml:"blacklist,omitempty,flow"`
	OnPreempt  PreemptionResponse `yaml:"on_preempt,omitempty"`
	Negotiate  bool               `yaml:"negotiate,omitempty"`
	Checkpoint Checkpoint         `yaml:"checkpoint,omitempty,flow"`

	SlowStart      *Percent           `yaml:"slow_start,omitempty"`
	Hold           *Duration          `yaml:"hold,omitempty"`
	MaxContainers  int                `yaml:"max_containers,omitempty"`
	Slots          int                `yaml:"slots,omitempty"`
	Executors      Executors          `yaml:"executors,omitempty,flow"`
	ShuffleService bool               `yaml:"shuffle_service,omitempty"`
	Migrate        *Duration          `yaml:"migrate,omitempty"`
	Timeout        *Duration          `yaml:"timeout,omitempty"`
	Defect         Defect             `yaml:"defect,omitempty"`
	Options        OrderedMap[string] `yaml:"options,omitempty"`
}

// AMContainer is the container of an ApplicationMaster.
type AMContainer struct {
	Origin       `yaml:"-"`
	ResourceSpec `yaml:",inline"`
	Startup      *DelayRange `yaml:"startup,omitempty"`
	Cleanup      Duration    `yaml:"cleanup,omitempty"`
	Shutdown     *DelayRange `yaml:"shutdown,omitempty"`
	MaxAttempts  uint32      `yaml:"max_attempts,omitempty"`
}

// Executors configures the number and the container size of the executors of a Spark application.
type Executors struct {
	Origin       `yaml:"-"`
	Count        int `yaml:"count,omitempty"`
	Min          int `yaml:"min,omitempty"`
	Initial      int `yaml:"initial,omitempty"`
	Max          int `yaml:"max,omitempty"`
	ResourceSpec `yaml:",inline"`
}

// Checkpoint configures the cost of a task checkpoint and the interval of periodic checkpoints.
type Checkpoint struct {
	Origin  `yaml:"-"`
	Save    *Duration `yaml:"save,omitempty"`
	Restore *Duration `yaml:"restore,omitempty"`
	Every   *Duration `yaml:"every,omitempty"`
	Size    Memory    `yaml:"size,omitempty"`
	Grace   *Duration `yaml:"grace,omitempty"`
}

// Storage configures the checkpoint storage that all applications share.
type Storage struct {
	Origin    `yaml:"-"`
	Bandwidth DataRate `yaml:"bandwidth,omitempty"`
}

// Stage is a set of tasks with the same container size.
type Stage struct {
	Origin       `yaml:"-"`
	Name         string    `yaml:"name,omitempty"`
	After        *[]string `yaml:"after,omitempty,flow"` // A pointer, because an empty list differs from none.
	TaskSpec     `yaml:",inline"`
	ResourceSpec `yaml:",inline"`
	Groups       []TaskGroup `yaml:"groups,omitempty"`
	Strict       bool        `yaml:"strict,omitempty"`
	Label        string      `yaml:"label,omitempty"`
	Delay        Duration    `yaml:"delay,omitempty"`
}

// TaskSpec describes tasks that have the same duration distribution and locality preference.
type TaskSpec struct {
	Tasks    TaskCount    `yaml:"tasks,omitempty"`
	Duration TaskDuration `yaml:"duration,omitempty"`
	Nodes    []string     `yaml:"nodes,omitempty,flow"`
}

// TaskGroup is a subset of the tasks of a stage.
type TaskGroup struct {
	Origin   `yaml:"-"`
	TaskSpec `yaml:",inline"`
}

// Trace refers to a trace file, and supplies the values that the file omits.
type Trace struct {
	Origin       `yaml:"-"`
	File         Path     `yaml:"file"`
	Limit        int      `yaml:"limit,omitempty"`
	At           Duration `yaml:"at,omitempty"`
	Queues       []string `yaml:"queues,omitempty,flow"`
	IgnoreQueues bool     `yaml:"ignore_queues,omitempty"`
	Users        int      `yaml:"users,omitempty"`
	Behavior     `yaml:",inline"`
	ResourceSpec `yaml:",inline"`
	MapBytes     Memory    `yaml:"map_bytes,omitempty"`
	ReduceBytes  Memory    `yaml:"reduce_bytes,omitempty"`
	Overhead     *Duration `yaml:"overhead,omitempty"`
	Rate         DataRate  `yaml:"rate,omitempty"`
	Spread       *Percent  `yaml:"spread,omitempty"`

	MachineMemory Memory `yaml:"machine_memory,omitempty"`
}

// Network contains the conditions that apply to all messages for the entire run.
type Network struct {
	Origin            `yaml:"-"`
	NetworkConditions `yaml:",inline"`
}

// NetworkConditions describes the delay, loss and duplication of messages.
type NetworkConditions struct {
	Latency   *Duration `yaml:"latency,omitempty"`
	Jitter    *Duration `yaml:"jitter,omitempty"`
	Drop      *Percent  `yaml:"drop,omitempty"`
	Duplicate *Percent  `yaml:"duplicate,omitempty"`
}

// Fault is an injected fault. Exactly one of Crash, Partition, Slow, Fail, Set and NetworkConditions must be set.
type Fault struct {
	Origin            `yaml:"-"`
	At                Duration  `yaml:"at"`
	For               *Duration `yaml:"for,omitempty"`
	MTBF              *Duration `yaml:"mtbf,omitempty"`
	Crash             string    `yaml:"crash,omitempty"`
	Recover           bool      `yaml:"recover,omitempty"`
	Partition         []string  `yaml:"partition,omitempty"`
	Direction         Direction `yaml:"direction,omitempty"`
	NetworkConditions `yaml:",inline"`
	Messages          []string    `yaml:"messages,omitempty"`
	From              []string    `yaml:"from,omitempty"`
	To                []string    `yaml:"to,omitempty"`
	Slow              []string    `yaml:"slow,omitempty"`
	Factor            float64     `yaml:"factor,omitempty"`
	Fail              []string    `yaml:"fail,omitempty"`
	Rate              *Percent    `yaml:"rate,omitempty"`
	Set               PropertyMap `yaml:"set,omitempty"`
}

// valueOrDefault returns *optional, or defaultValue if optional is nil.
func valueOrDefault[T any](optional *T, defaultValue T) T {
	if optional == nil {
		return defaultValue
	}
	return *optional
}
