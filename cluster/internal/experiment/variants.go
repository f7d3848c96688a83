package experiment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/conffile"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Variant is one of the inputs that an experiment compares.
type Variant struct {
	Name    string
	Request scenario.Request
	// Settings holds what distinguishes it from the other variants, as KEY=VALUE. It only describes Request.
	Settings []string
}

// inputKey is the key in Variant.Settings whose value is the variant's scenario or configuration.
const inputKey = "input"

// BuildVariants returns the Cartesian product of paths and the values of varyFlags, applied to base. Each path is a
// scenario or a Hadoop configuration, and each flag is KEY=A,B or, if sweep has steps, KEY=LOW..HIGH. The first
// variant is the baseline. If varyFlags give only one variant, the unchanged scenario is added as its baseline.
func BuildVariants(base scenario.Request, paths, varyFlags []string, sweep Sweep) ([]Variant, error) {
	if err := sweep.validateFlags(varyFlags); err != nil {
		return nil, err
	}
	variants, err := buildPathVariants(base, paths)
	if err != nil || len(varyFlags) == 0 {
		return variants, err
	}
	unchanged := Variant{Name: baselineName, Request: variants[0].Request}
	if len(variants) == 1 {
		variants[0].Name = "" // The path is the same in every variant, so the names have only the varied values.
	} else {
		for i := range variants {
			variants[i].Settings = []string{inputKey + "=" + variants[i].Name}
		}
	}
	isKeyUsed := map[string]bool{}
	for _, varyFlag := range varyFlags {
		key, valueText, err := splitVaryFlag(varyFlag)
		if err != nil {
			return nil, err
		}
		if isKeyUsed[key] {
			return nil, fmt.Errorf("--vary has the key %s twice; give each key once", key)
		}
		isKeyUsed[key] = true
		values, err := sweep.listValues(valueText)
		if err != nil {
			return nil, fmt.Errorf("--vary %s: %w", varyFlag, err)
		}
		if len(variants)*len(values) > maxRunCount {
			return nil, fmt.Errorf("the --vary flags give more than %d variants; use fewer values", maxRunCount)
		}
		variants = expandVariants(variants, key, values)
	}
	if len(variants) == 1 {
		variants = []Variant{unchanged, variants[0]}
	}
	return variants, nil
}

// expandVariants returns a copy of each of variants for each of the values of key.
func expandVariants(variants []Variant, key string, values []string) []Variant {
	var expanded []Variant
	for _, variant := range variants {
		for _, value := range values {
			override := key + "=" + value
			request := variant.Request
			request.Set = append(slices.Clip(request.Set), override)
			name := strings.TrimSpace(variant.Name + " " + override)
			settings := append(slices.Clip(variant.Settings), override)
			expanded = append(expanded, Variant{Name: name, Request: request, Settings: settings})
		}
	}
	return expanded
}

// buildPathVariants returns one variant for each of paths. A Hadoop configuration replaces the scenario's own.
//
// With two or more configurations, only they are variants. A single configuration is compared with the scenario, or
// with base.Conf. Without any path, base is the only variant.
func buildPathVariants(base scenario.Request, paths []string) ([]Variant, error) {
	var scenarioPaths, configurationPaths []string
	for _, path := range paths {
		if isConfigurationPath(path) {
			configurationPaths = append(configurationPaths, path)
		} else {
			scenarioPaths = append(scenarioPaths, path)
		}
	}
	if len(configurationPaths) > 0 && len(scenarioPaths) > 1 {
		return nil, fmt.Errorf("got %d scenarios and a configuration; "+
			"compare either several scenarios, or configurations with at most one scenario", len(scenarioPaths))
	}
	var variants []Variant
	for _, path := range scenarioPaths {
		base.Path = path
		if len(configurationPaths) < 2 {
			variants = append(variants, Variant{Name: path, Request: base})
		}
	}
	if len(paths) == 0 || (len(scenarioPaths) == 0 && len(configurationPaths) == 1 && len(base.Conf) > 0) {
		variants = append(variants, Variant{Name: strings.Join(base.Conf, " "), Request: base})
	}
	for _, path := range configurationPaths {
		base.Conf = []string{path}
		variants = append(variants, Variant{Name: path, Request: base})
	}
	return variants, nil
}

// isConfigurationPath reports whether path is a Hadoop configuration. A pipe is a scenario, because inspecting it would
// consume it.
func isConfigurationPath(path string) bool {
	return !source.IsPipe(path) && conffile.IsConfiguration(&source.FileSet{}, path)
}

// splitVaryFlag splits varyFlag at its first equals sign.
func splitVaryFlag(varyFlag string) (key, valueText string, err error) {
	key, valueText, _ = strings.Cut(varyFlag, "=")
	key = strings.TrimSpace(key)
	if key == "" || strings.TrimSpace(valueText) == "" {
		return "", "", fmt.Errorf("--vary %s: expected KEY=A,B or KEY=LOW..HIGH", varyFlag)
	}
	if key == "seed" {
		return "", "", fmt.Errorf(
			"--vary %s: every variant runs on the same seeds; select them with --seed and --seeds", varyFlag)
	}
	return key, valueText, nil
}

// splitValueList splits text at the commas that are outside brackets, braces and quotes.
func splitValueList(text string) []string {
	var values []string
	var nestingDepth, valueStart int
	var openQuote rune // Zero outside quotes.
	for i, char := range text {
		switch {
		case char == openQuote:
			openQuote = 0
		case openQuote != 0: // Nothing else is special inside quotes.
		case char == '"' || char == '\'':
			openQuote = char
		case char == '[' || char == '{':
			nestingDepth++
		case char == ']' || char == '}':
			nestingDepth--
		case char == ',' && nestingDepth == 0:
			values = append(values, strings.TrimSpace(text[valueStart:i]))
			valueStart = i + 1
		}
	}
	return append(values, strings.TrimSpace(text[valueStart:]))
}
