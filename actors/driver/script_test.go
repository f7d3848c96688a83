package driver_test

import (
	"fmt"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/internal/testutil/roletest"
	"github.com/yarnlab/yarnlab/messages"
)

// TestScripts runs the scripts in testdata. Package roletest describes their format. The additional commands are:
//
//	add-app [-at=TIME]     Add an application to the configuration, before "start".
//	add-fault FAULT        Add a fault to the configuration, before "start".
//	start [-time-limit=TIME] [-last-change=TIME] [-rm-timeout=DURATION] [-keep-running]
//	                       Start the driver of a cluster with one node.
//	inject-fault FAULT     Deliver a Fault, as the driver's host does.
//	extend [-at=TIME] [-nodes=COUNT]
//	                       Deliver an Addition of COUNT nodes, or else of one application.
//	progress -time=TIME [-disrupted]
//	                       Deliver a Progress.
//	interrupt              Deliver an Interrupt.
//
// FAULT is [-at=TIME] [-until=TIME] and one of -crash=ADDRESS [-recover], -refresh=VERSION and -kill=APP.
func TestScripts(t *testing.T) {
	roletest.RunScripts(t, func() roletest.Fixture {
		f := &fixture{config: driver.Config{NodeCount: 1, TimeLimit: messages.Never, RMResponseTimeout: messages.Hour}}
		return roletest.Fixture{Addr: messages.DriverAddr, Commands: map[string]roletest.Command{
			"add-app":      f.addApp,
			"add-fault":    f.addFault,
			"start":        f.startDriver,
			"inject-fault": injectFault,
			"extend":       f.deliverAddition,
			"progress":     deliverProgress,
			"interrupt":    interruptRun,
		}}
	})
}

type fixture struct{ config driver.Config }

func (f *fixture) addApp(_ *roletest.Session, args []string) error {
	spec := &am.Spec{
		Name:       fmt.Sprint("app", len(f.config.Apps)+1),
		Queue:      "a",
		User:       "u",
		AMResource: messages.Resources{MemoryMB: 1024, VCores: 1},
	}
	f.config.Apps = append(f.config.Apps, spec)
	options := roletest.NewOptions()
	options.AddDuration(&spec.SubmitTime, "at")
	return options.ParseArgs(args)
}

func (f *fixture) addFault(_ *roletest.Session, args []string) error {
	fault, err := parseFault(args)
	f.config.Faults = append(f.config.Faults, fault)
	return err
}

func (f *fixture) startDriver(session *roletest.Session, args []string) error {
	options := roletest.NewOptions()
	options.AddDuration(&f.config.TimeLimit, "time-limit")
	options.AddDuration(&f.config.LastChangeTime, "last-change")
	options.AddDuration(&f.config.RMResponseTimeout, "rm-timeout")
	options.BoolVar(&f.config.KeepRunning, "keep-running", false, "")
	if err := options.ParseArgs(args); err != nil {
		return err
	}
	session.StartRole(driver.New(f.config))
	return nil
}

func (f *fixture) deliverAddition(session *roletest.Session, args []string) error {
	addition := driver.Addition{Source: "text"}
	options := roletest.NewOptions()
	options.AddDuration(&addition.LastChangeTime, "at")
	nodeCount := options.Uint("nodes", 0, "")
	if err := options.ParseArgs(args); err != nil {
		return err
	}
	addition.NodeCount = uint32(*nodeCount)
	if addition.NodeCount == 0 {
		addition.Apps = []*am.Spec{{Name: "added", SubmitTime: addition.LastChangeTime}}
	}
	return session.DeliverMessage(messages.DriverAddr, addition)
}

func deliverProgress(session *roletest.Session, args []string) error {
	var progress driver.Progress
	options := roletest.NewOptions()
	options.AddDuration(&progress.Time, "time")
	options.BoolVar(&progress.IsDisrupted, "disrupted", false, "")
	if err := options.ParseArgs(args); err != nil {
		return err
	}
	return session.DeliverMessage(messages.DriverAddr, progress)
}

func injectFault(session *roletest.Session, args []string) error {
	fault, err := parseFault(args)
	if err != nil {
		return err
	}
	return session.DeliverMessage(messages.DriverAddr, fault)
}

func interruptRun(session *roletest.Session, _ []string) error {
	return session.DeliverMessage(messages.DriverAddr, driver.Interrupt{})
}

func parseFault(args []string) (driver.Fault, error) {
	fault := driver.Fault{Description: "fault"}
	options := roletest.NewOptions()
	options.AddDuration(&fault.StartTime, "at")
	options.AddDuration(&fault.EndTime, "until")
	options.Func("crash", "", func(text string) (err error) {
		fault.CrashTarget, err = messages.ParseAddr(text)
		return err
	})
	options.BoolVar(&fault.RecoverContainers, "recover", false, "")
	refreshVersion := options.Uint("refresh", 0, "")
	killAppID := options.Uint("kill", 0, "")
	err := options.ParseArgs(args)
	fault.RefreshVersion = uint32(*refreshVersion)
	fault.KillAppID = messages.AppID(*killAppID)
	return fault, err
}
