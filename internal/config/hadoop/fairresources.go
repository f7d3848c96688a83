package hadoop

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// resourcePatterns match the parts of a resource value in the allocation file.
type resourcePatterns struct {
	percentage   *regexp.Regexp // "50% memory": the number and the unit.
	absolute     *regexp.Regexp // "4096 mb": the integer part and the unit.
	spaceDivided *regexp.Regexp // Each amount in "4096 mb 4 vcores".
}

var loadResourcePatterns = sync.OnceValue(func() resourcePatterns {
	return resourcePatterns{
		percentage:   regexp.MustCompile(`^(\d+(?:\.\d*)?)\s*%\s*(.*)$`),
		absolute:     regexp.MustCompile(`^(\d+)(?:\.\d*)?\s*(mb|vcores)`),
		spaceDivided: regexp.MustCompile(`-?\d+(?:\.\d*)?\s*[a-z]+`),
	}
})

// readMaxResources reads a maximum, which may be absolute or relative to the cluster.
func (r *allocationFileReader) readMaxResources(
	key string, defaultValue fair.ConfigurableResource,
) fair.ConfigurableResource {
	if !r.isSet(key) {
		return defaultValue
	}
	return r.readResources(key, fair.Unlimited)
}

// readAbsoluteResources reads a value that cannot be relative. It returns zero if key is not set.
func (r *allocationFileReader) readAbsoluteResources(key string, omittedAmount int64) messages.Resources {
	if !r.isSet(key) {
		return messages.Resources{}
	}
	resources := r.readResources(key, omittedAmount)
	if resources.IsRelative {
		r.warnAboutKey(key, "is ignored, as on Hadoop: it cannot be a percentage")
	}
	return resources.Absolute
}

// readResources reads a resource value in any syntax of the allocation file. If the value lists resources by name, an
// omitted one gets omittedAmount, or 100% in a relative value.
func (r *allocationFileReader) readResources(key string, omittedAmount int64) fair.ConfigurableResource {
	text := r.readString(key, "")
	resources := fair.ConfigurableResource{IsRelative: strings.Contains(text, "%")}
	var err error
	switch {
	case strings.Contains(text, "="):
		err = parseNamedResources(text, omittedAmount, r.commonConfig, &resources)
	case resources.IsRelative:
		err = parseLegacyPercentages(strings.ToLower(text), &resources)
	default:
		err = parseLegacyAmounts(strings.ToLower(text), &resources.Absolute)
	}
	if err != nil {
		r.rejectKey(key, `%q %v; valid forms are "memory-mb=4096, vcores=4", "4096 mb, 4 vcores" and "50%%"`, text, err)
	}
	if resources.Absolute.VCores < 0 {
		r.warnAboutKey(key, "omits vcores, which Hadoop then limits to zero; specify vcores too")
	}
	return resources
}

// splitAtCommas behaves like Java's String.split, which drops only trailing empty parts.
func splitAtCommas(text string) []string { return strings.Split(strings.TrimRight(text, ","), ",") }

// parseNamedResources parses "memory-mb=4096, vcores=4" or, if result.IsRelative, "memory-mb=50%, vcores=25%".
func parseNamedResources(
	text string, omittedAmount int64, config *scheduler.CommonConfig, result *fair.ConfigurableResource,
) error {
	for dimension := range messages.DimensionCount {
		if result.IsRelative {
			result.Fractions[dimension] = 1
		} else {
			result.Absolute.SetAmount(dimension, omittedAmount)
		}
	}
	if result.Absolute.VCores == fair.Unlimited {
		// Hadoop's value for "unlimited" overflows its 32-bit vcores, so a maximum that omits vcores blocks every
		// application in the queue.
		result.Absolute.VCores = -1
	}
	typeNames := append([]string{config.ResourceTypeName(0), config.ResourceTypeName(1)}, config.CustomTypes...)
	for _, pair := range splitAtCommas(text) {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		value = strings.TrimSpace(value)
		dimension := slices.Index(typeNames, name)
		if dimension < 0 {
			return fmt.Errorf("has the resource %q, which is not one of %s", name, strings.Join(typeNames, ", "))
		}
		if result.IsRelative {
			fraction, err := parsePercentage(value, "")
			if err != nil {
				return err
			}
			result.Fractions[dimension] = fraction
			continue
		}
		amount, err := strconv.ParseInt(value, 10, 64)
		if err != nil || amount < 0 {
			return fmt.Errorf("sets %s to %q, which is not a non-negative integer", name, value)
		}
		result.Absolute.SetAmount(dimension, min(amount, fair.Unlimited))
	}
	return nil
}

// parseLegacyPercentages parses "50%", which applies to every resource, or "50% memory, 25% cpu", which sets custom
// resources to zero.
func parseLegacyPercentages(text string, result *fair.ConfigurableResource) error {
	parts := splitAtCommas(text)
	if len(parts) == 1 {
		fraction, err := parsePercentage(strings.TrimSpace(parts[0]), "")
		for dimension := range result.Fractions {
			result.Fractions[dimension] = fraction
		}
		return err
	}
	for dimension, unit := range []string{"memory", "cpu"} {
		fraction, err := parsePercentage(findPartWithUnit(parts, unit), unit)
		if err != nil {
			return err
		}
		result.Fractions[dimension] = fraction
	}
	return nil
}

// parsePercentage parses "N% UNIT" into a fraction. unit may be empty.
func parsePercentage(text, unit string) (float64, error) {
	groups := loadResourcePatterns().percentage.FindStringSubmatch(text)
	if groups == nil || groups[2] != unit {
		return 0, fmt.Errorf("has no non-negative percentage of the form %q", strings.TrimSpace("N% "+unit))
	}
	percent, err := strconv.ParseFloat(groups[1], 64)
	return percent / 100, err
}

// parseLegacyAmounts parses "4096 mb, 4 vcores", with or without the comma. Custom resources remain zero.
func parseLegacyAmounts(text string, result *messages.Resources) error {
	units := []string{"mb", "vcores"}
	parts := splitAtCommas(text)
	if len(parts) != len(units) {
		parts = loadResourcePatterns().spaceDivided.FindAllString(text, len(units)+1)
	}
	if len(parts) != len(units) {
		return errors.New("is not one amount of mb and one of vcores")
	}
	for dimension, unit := range units {
		groups := loadResourcePatterns().absolute.FindStringSubmatch(findPartWithUnit(parts, unit))
		if groups == nil || groups[2] != unit {
			return fmt.Errorf("has no non-negative amount of %s", unit)
		}
		amount, err := strconv.ParseInt(groups[1], 10, 32)
		if err != nil {
			return fmt.Errorf("has an amount of %s that does not fit in 32 bits", unit)
		}
		result.SetAmount(dimension, amount)
	}
	return nil
}

// findPartWithUnit returns the first of parts that contains unit, trimmed, or "".
func findPartWithUnit(parts []string, unit string) string {
	for _, part := range parts {
		if strings.Contains(part, unit) {
			return strings.TrimSpace(part)
		}
	}
	return ""
}
