package rm_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil/roletest"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
)

// TestScripts runs the scripts in testdata. Package roletest describes their format. The additional commands are:
//
//	set KEY=VALUE...                   Set Hadoop properties, before "start".
//	add-refresh TIME KEY=VALUE...      Add a version of the configuration that the message Refresh can select.
//	start                              Start the ResourceManager.
//	suspend-heartbeats SEQ             Send SuspendHeartbeats from attempt 1 of am.1.
//	preempt ACTION CONTAINER           Act as the preemption monitor: mark, cancel, kill or kill-on-launch.
func TestScripts(t *testing.T) {
	roletest.RunScripts(t, func() roletest.Fixture {
		f := &fixture{properties: map[string]string{
			"yarn.scheduler.capacity.root.queues":                 "a",
			"yarn.scheduler.capacity.root.a.capacity":             "100",
			"yarn.scheduler.capacity.maximum-am-resource-percent": "1",
		}}
		return roletest.Fixture{Addr: messages.RMAddr, Commands: map[string]roletest.Command{
			"set":                f.setProperties,
			"add-refresh":        f.addRefresh,
			"suspend-heartbeats": suspendHeartbeats,
			"start":              f.startResourceManager,
			"preempt":            f.preemptContainer,
		}}
	})
}

type fixture struct {
	properties      map[string]string
	refreshes       []rm.QueueRefresh
	resourceManager *rm.ResourceManager
}

func (f *fixture) setProperties(_ *roletest.Session, assignments []string) error {
	for _, assignment := range assignments {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return fmt.Errorf("expected KEY=VALUE, got %q", assignment)
		}
		f.properties[key] = value
	}
	return nil
}

func (f *fixture) parseConfig() (rm.Config, error) {
	properties := &hadoopxml.Properties{}
	for _, key := range slices.Sorted(maps.Keys(f.properties)) {
		properties.Set(key, f.properties[key], source.Position{})
	}
	settings, err := hadoop.ParseSettings(hadoop.Input{Properties: properties, Files: source.NewInMemoryFileSet(nil)})
	if err != nil {
		return rm.Config{}, err
	}
	return settings.RM, nil
}

func (f *fixture) addRefresh(session *roletest.Session, args []string) error {
	if len(args) == 0 {
		return errors.New("usage: add-refresh TIME KEY=VALUE")
	}
	refreshTime, err := roletest.ParseDuration(args[0])
	if err != nil {
		return err
	}
	refreshed := &fixture{properties: maps.Clone(f.properties)}
	if err := refreshed.setProperties(session, args[1:]); err != nil {
		return err
	}
	config, err := refreshed.parseConfig()
	f.refreshes = append(f.refreshes, rm.QueueRefresh{Time: refreshTime, Policies: config.Policies})
	return err
}

func (f *fixture) startResourceManager(session *roletest.Session, _ []string) error {
	config, err := f.parseConfig()
	if err != nil {
		return err
	}
	config.Refreshes = f.refreshes
	f.resourceManager = rm.New(config)
	session.StartRole(f.resourceManager)
	return nil
}

func (f *fixture) preemptContainer(session *roletest.Session, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: preempt ACTION CONTAINER")
	}
	containerID, err := roletest.ParseContainerID(args[1])
	if err != nil {
		return err
	}
	app := f.resourceManager.FindApp(messages.ExtractAppID(containerID))
	if app == nil || app.FindContainer(containerID) == nil {
		return fmt.Errorf("container %s is not allocated", args[1])
	}
	victim := preemption.Victim{Container: app.FindContainer(containerID)}
	effects := f.resourceManager.BindPreemptionEffects(session)
	switch action := args[0]; action {
	case "mark":
		effects.MarkForPreemption(victim)
	case "cancel":
		effects.CancelPreemption(victim.Container)
	case "kill", "kill-on-launch":
		victim.KillOnLaunch = action == "kill-on-launch"
		effects.KillContainer(victim)
	default:
		return fmt.Errorf("unknown action %q: expected mark, cancel, kill or kill-on-launch", action)
	}
	return nil
}

func suspendHeartbeats(session *roletest.Session, args []string) error {
	seq, err := strconv.ParseUint(strings.Join(args, " "), 10, 64)
	if err != nil {
		return fmt.Errorf("usage: suspend-heartbeats SEQ: %w", err)
	}
	return session.DeliverMessage(messages.AMAddr(1), &actors.SuspendHeartbeats{Seq: seq, Attempt: 1, Idle: true})
}
