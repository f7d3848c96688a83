package launcher

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// addOpens replaces <ADD_OPENS>, as a NodeManager on Java 17 does.
const addOpens = "--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/sun.net.dns=ALL-UNNAMED " +
	"--add-exports=java.base/sun.net.util=ALL-UNNAMED"

var (
	variableNamePattern      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	variableReferencePattern = regexp.MustCompile(`\$\{?(\w+)`)
)

// buildLaunchScript returns the equivalent of Hadoop's launch_container.sh. As there, the command and the values of
// spec.Environment are shell text between double quotation marks: frameworks rely on that, and escape accordingly.
func buildLaunchScript(spec *Spec) (string, error) {
	expander := strings.NewReplacer(
		"{{", "${", "}}", "}", "<CPS>", ":", "<LOG_DIR>", spec.LogDirectory, "<ADD_OPENS>", addOpens)
	var script strings.Builder
	isExported := map[string]bool{}
	var exportVariable func(name string)
	exportVariable = func(name string) {
		value, isDefined := spec.Environment[name]
		_, isFixed := spec.FixedEnvironment[name]
		if !isDefined || isFixed || isExported[name] {
			return
		}
		isExported[name] = true
		value = expander.Replace(value)
		for _, reference := range variableReferencePattern.FindAllStringSubmatch(value, -1) {
			exportVariable(reference[1])
		}
		fmt.Fprintf(&script, "export %s=\"%s\"\n", name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Environment)) {
		if !variableNamePattern.MatchString(name) {
			return "", fmt.Errorf("%q is not a valid name of an environment variable", name)
		}
		exportVariable(name)
	}
	fmt.Fprintf(&script, "exec bash -c \"%s\"\n", expander.Replace(strings.Join(spec.Command, " ")))
	return script.String(), nil
}
