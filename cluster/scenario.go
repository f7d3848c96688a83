package cluster

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// Request identifies a scenario in the same terms as the command line. If Path is set, the other fields override
// the corresponding parts of that file. Otherwise Conf (or Set), Nodes and Trace are required.
type Request struct {
	// Path is the scenario file.
	Path string
	// Conf lists Hadoop configuration directories or XML files (--conf). Later ones take precedence.
	Conf []string
	// Nodes is a node count, or the path of an SLS node file (--nodes).
	Nodes string
	// Trace is the path of a job trace (--trace).
	Trace string
	// Limit is the maximum number of jobs to read from each trace (--limit), or 0 for the scenario's own limit.
	Limit int
	// Seed overrides the scenario's seed unless it is nil (--seed).
	Seed *uint64
	// Until is the time limit of the run, such as "30m" (--until).
	Until string
	// Set lists KEY=VALUE overrides (--set). They are applied in order, after all the fields above.
	Set []string
	// AllowNoApps permits a scenario that has neither applications nor traces.
	AllowNoApps bool

	// Kinds registers custom ApplicationMasters, by the name that an application's kind field refers to.
	Kinds map[string]am.Kind
}

// Scenario is a loaded and validated scenario, with a copy of its input files. It is immutable, and can be run any
// number of times, also concurrently. It has no exported fields: only [Load] and [Scenario.WithOverrides] create one.
type Scenario scenario.Handle

// Load reads and validates a scenario. An error in the input is an [*InputError], with the file, line and cause.
func Load(request Request) (*Scenario, error) {
	return wrapScenario(scenario.Load(scenario.Request(request)))
}

// WithOverrides returns a variant of s, without reading its files again. overrides are KEY=VALUE strings, as in
// Request.Set, such as "seed=7" or "queues.root.etl.capacity=40".
func (s *Scenario) WithOverrides(overrides ...string) (*Scenario, error) {
	return wrapScenario(s.unwrap().WithOverrides(overrides...))
}

// Name returns the scenario's name, which defaults to the base name of its file.
func (s *Scenario) Name() string { return s.unwrap().Plan.Name }

// Warnings returns the problems in the input that do not prevent a run.
func (s *Scenario) Warnings() []Warning {
	var warnings []Warning
	for _, warning := range s.unwrap().Warnings {
		warnings = append(warnings, convertWarning(warning))
	}
	return warnings
}

func (s *Scenario) unwrap() *scenario.Scenario { return (*scenario.Handle)(s).Unwrap() }

func wrapScenario(loaded *scenario.Scenario, err error) (*Scenario, error) {
	if err != nil {
		return nil, convertError(err)
	}
	return (*Scenario)(scenario.NewHandle(loaded)), nil
}
