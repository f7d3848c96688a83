package chaos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// describeReproduction returns the subcommand that repeats a failure of document, and what else that requires.
func describeReproduction(document *scenario.Document, isLive bool) (subcommand string, requirements []string) {
	var customKinds []string
	hasExternalAM := false
	for i := range document.Apps {
		kind := document.Apps[i].Kind
		isKind := func(name string) bool { return strings.EqualFold(name, kind) }
		hasExternalAM = hasExternalAM || isKind(am.KindExternal)
		if kind != "" && !slices.ContainsFunc(am.KindNames(), isKind) && !slices.Contains(customKinds, kind) {
			customKinds = append(customKinds, kind)
		}
	}
	if len(customKinds) > 0 {
		requirements = append(requirements, fmt.Sprintf("The standard binary lacks the kind %s: "+
			"use one that registers it with cmd.Main, or call cluster.Load with Request.Kinds.",
			strings.Join(customKinds, " and the kind ")))
	}
	if hasExternalAM {
		requirements = append(requirements, "Start the external ApplicationMaster too.")
	}
	if !isLive {
		return "sim", requirements
	}
	const caveat = "Live timing varies, and process faults are not repeated, so it may take several runs."
	return "run", append(requirements, caveat)
}

// encodeReproducer returns document as a scenario file with the expectations that detect found. Its header describes
// failure and how to repeat it.
func encodeReproducer(document *scenario.Document, found *finding, failure *Failure) ([]byte, error) {
	reproducer := *document
	reproducer.Expect = found.buildExpectations()
	content, err := reproducer.EncodeYAML()
	lines := slices.Concat(
		[]string{"Found by yarnlab chaos. Reproduce it with yarnlab " + failure.Subcommand + "."},
		failure.Requirements,
		[]string{failure.Kind + ": " + failure.Description},
	)
	for _, frame := range failure.Stack {
		lines = append(lines, "at "+frame)
	}
	var header []byte
	for _, line := range lines {
		header = fmt.Appendf(header, "# %s\n", strings.Join(strings.Fields(line), " "))
	}
	return append(header, content...), err
}
