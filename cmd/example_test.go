package cmd_test

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cmd"
)

// The main function of a yarnlab binary in which a scenario may have `kind: mine`.
func ExampleMain() {
	newBehavior := func(job *am.Job) am.Behavior { return am.Batch{Job: job} }
	cmd.Main(cmd.Extensions{Kinds: map[string]am.Kind{"mine": newBehavior}})
}
