package preemption

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

const scriptGracePeriod = 10

// scriptFixture is a Policy that selects the containers listed in a script step, and an Effects that
// logs each call. A container's name is one character.
type scriptFixture struct {
	config        MonitorConfig
	containers    map[rune]*scheduler.Container
	selectedNames string
	effectLog     []string
}

func (f *scriptFixture) getOrCreateContainer(name rune) *scheduler.Container {
	if f.containers[name] == nil {
		f.containers[name] = &scheduler.Container{ContainerSpec: scheduler.ContainerSpec{ID: uint64(name)}}
	}
	return f.containers[name]
}

func (f *scriptFixture) MonitorConfig() MonitorConfig { return f.config }

func (f *scriptFixture) SelectVictims(messages.Time, *MarkSet) (victims []Victim) {
	for _, name := range f.selectedNames {
		victims = append(victims, Victim{Container: f.getOrCreateContainer(name), GracePeriod: scriptGracePeriod})
	}
	return victims
}

func (f *scriptFixture) ComputeStatus(messages.Time, *scheduler.App, *MarkSet) StatusReport {
	return StatusReport{}
}

func (f *scriptFixture) logEffect(effect string, container *scheduler.Container) {
	f.effectLog = append(f.effectLog, fmt.Sprintf("%s %c", effect, rune(container.ID)))
}

func (f *scriptFixture) MarkForPreemption(victim Victim) { f.logEffect("mark", victim.Container) }

func (f *scriptFixture) CancelPreemption(container *scheduler.Container) {
	f.logEffect("cancel", container)
}

func (f *scriptFixture) ReportKillable(victim Victim) { f.logEffect("killable", victim.Container) }

func (f *scriptFixture) KillContainer(victim Victim) {
	f.logEffect("kill", victim.Container)
	victim.Container.Completed = true
}

func (f *scriptFixture) ScheduleExpiry(deadline messages.Time) {
	f.effectLog = append(f.effectLog, fmt.Sprint("timer ", deadline))
}

// runStep executes "TIME ACTION CONTAINERS", where "-" stands for no containers.
func (f *scriptFixture) runStep(t *testing.T, monitor *Monitor, step string) {
	var now messages.Time
	var action, names string
	if _, err := fmt.Sscan(step, &now, &action, &names); err != nil {
		t.Fatalf("parsing step %q: %v", step, err)
	}
	f.selectedNames = strings.Trim(names, "-")
	f.effectLog = nil
	switch action {
	case "round":
		monitor.EditSchedule(now)
	case "expire":
		monitor.ExpireGracePeriods(now)
	case "refresh":
		monitor.SetPolicy(f)
	case "disable":
		monitor.SetPolicy(nil)
	case "complete":
		for _, name := range f.selectedNames {
			f.getOrCreateContainer(name).Completed = true
		}
	default:
		t.Fatalf("step %q has unknown action %q", step, action)
	}
}

// Each script line is "TIME ACTION CONTAINERS: EXPECTED EFFECTS".
var lifeCycleScripts = map[string]struct {
	config MonitorConfig
	lines  []string
}{
	"KillOnReselection kills only a reselected container": {
		config: MonitorConfig{MarkExpiry: 20},
		lines: []string{
			"0 round abc: mark a, mark b, mark c",
			"9 round abc:",
			"10 expire abc:",
			"10 round a: kill a",
			"20 round b: kill b",
			"21 round -: cancel c",
			"22 round c: mark c",
		},
	},
	"a completed container is neither marked twice nor killed": {
		config: MonitorConfig{MarkExpiry: 20},
		lines: []string{
			"0 round ab: mark a, mark b",
			"1 complete ab:",
			"3 round a:",
			"10 round a:",
			"30 round -:",
		},
	},
	"lazy preemption marks a container killable once": {
		config: MonitorConfig{MarkExpiry: 20, MarkKillable: func(c *scheduler.Container) { c.Killable = true }},
		lines: []string{
			"0 round a: mark a",
			"10 round a: killable a",
			"11 round a: mark a",
			"21 round a:",
			"50 round -:",
		},
	},
	"KillOnTimeout ignores later rounds": {
		config: MonitorConfig{KillTrigger: KillOnTimeout},
		lines: []string{
			"0 round abc: mark a, timer 10, mark b, mark c",
			"5 round ad: mark d, timer 15",
			"6 complete b:",
			"9 expire -:",
			"10 expire -: kill a, kill c",
			"15 expire -: kill d",
		},
	},
	"KillOnRevalidation cancels the mark of an unselected container": {
		config: MonitorConfig{KillTrigger: KillOnRevalidation},
		lines: []string{
			"0 round abc: mark a, timer 10, mark b, mark c",
			"3 round ab: cancel c",
			"6 round abc: mark c, timer 16",
			"9 expire -:",
			"10 expire ac: kill a, cancel b",
			"16 expire c: kill c",
		},
	},
	"disabling preemption cancels all marks": {
		config: MonitorConfig{MarkExpiry: 20},
		lines: []string{
			"0 round a: mark a",
			"1 refresh -:",
			"2 disable -: cancel a",
			"10 round a:",
		},
	},
}

func TestVictimLifeCycle(t *testing.T) {
	for name, script := range lifeCycleScripts {
		t.Run(name, func(t *testing.T) {
			fixture := &scriptFixture{config: script.config, containers: map[rune]*scheduler.Container{}}
			monitor := NewMonitor(nil, fixture, fixture)
			for _, line := range script.lines {
				step, expected, _ := strings.Cut(line, ":")
				expected = strings.TrimSpace(expected)
				fixture.runStep(t, monitor, step)
				if actual := strings.Join(fixture.effectLog, ", "); actual != expected {
					t.Fatalf("step %q: effects are %q, expected %q", step, actual, expected)
				}
			}
			hasActiveMark := slices.ContainsFunc(monitor.marks.oldestFirst, func(m *Mark) bool { return !m.removed })
			if !hasActiveMark && len(monitor.marks.byContainer) > 0 {
				t.Errorf("byContainer retains %d removed marks", len(monitor.marks.byContainer))
			}
		})
	}
}
