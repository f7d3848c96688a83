package scenario

import (
	"github.com/yarnlab/yarnlab/messages"
)

// Observed has the times of an application on a real cluster, in scenario time.
type Observed struct {
	Origin `yaml:"-"`
	Start  *Duration `yaml:"start,omitempty"`
	Finish *Duration `yaml:"finish,omitempty"`
}

// addObservation adds the observed times of entry, whose application is called name, to the plan.
func (b *builder) addObservation(entry *App, name string) error {
	observed := &entry.Observed
	switch {
	case observed.Start == nil && observed.Finish == nil:
		return nil
	case observed.Finish == nil:
		return entry.newFieldError("observed", "observed requires finish")
	case valueOrDefault(entry.Count, 1) != 1:
		return entry.newFieldError("observed", "observed has the times of one app, but count is %d", *entry.Count)
	case valueOrDefault(observed.Start, 0) > *observed.Finish:
		return entry.newFieldError("observed", "observed.start (%s) is after observed.finish (%s)",
			*observed.Start, *observed.Finish)
	case *observed.Finish <= entry.At:
		// An override that delays the submission must not make the scenario invalid.
		b.addWarning(entry.FieldPosition("observed"),
			"observed.finish (%s) is not after at (%s), so job_time_error omits %s", *observed.Finish, entry.At, name)
		return nil
	}
	if b.Plan.ObservedJobTimes == nil {
		b.Plan.ObservedJobTimes = map[string]messages.Duration{}
	}
	b.Plan.ObservedJobTimes[name] = messages.Duration(*observed.Finish - entry.At)
	return nil
}
