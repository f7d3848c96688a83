package sparklog

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

// Spark's defaults.
const (
	defaultHeapMB            = 1024
	defaultClientModeAMMB    = 512
	defaultMinOverheadMB     = 384
	defaultOverheadFactor    = 0.1
	defaultExecutorInstances = 2
	defaultIdleSeconds       = 60
)

// maxCount limits every number that is read, so that no sum or product of two overflows.
const maxCount = math.MaxInt32

// properties maps the keys of "Spark Properties" to their values. Only applyToApp reads it, and keeps only numbers and
// the queue, so no credential in it is retained.
type properties map[string]string

var (
	quantityPattern = regexp.MustCompile(`^([0-9.]+)\s*([a-z]*)$`)
	noUnits         = map[string]float64{"": 1}
	// mebibyteUnits is for the sizes whose default unit is MiB.
	mebibyteUnits = map[string]float64{
		"": 1, "b": 0x1p-20, "k": 0x1p-10, "kb": 0x1p-10, "m": 1, "mb": 1, "g": 0x1p10, "gb": 0x1p10,
		"t": 0x1p20, "tb": 0x1p20,
	}
	secondUnits = map[string]float64{"": 1, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
)

// propertyParser parses properties, and keeps the first error.
type propertyParser struct {
	properties
	err error
}

// parseQuantity returns the property key, converted by the factor of its unit in units, or else defaultValue.
func (p *propertyParser) parseQuantity(key string, units map[string]float64, defaultValue float64) float64 {
	text, isSet := p.properties[key]
	if !isSet {
		return defaultValue
	}
	if match := quantityPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); match != nil {
		number, err := strconv.ParseFloat(match[1], 64)
		if factor, isKnownUnit := units[match[2]]; err == nil && isKnownUnit {
			return min(number*factor, maxCount)
		}
	}
	p.err = cmp.Or(p.err, fmt.Errorf("%s has the invalid value %q", key, text))
	return defaultValue
}

func (p *propertyParser) parseCount(key string, defaultValue int) int {
	return int(p.parseQuantity(key, noUnits, float64(defaultValue)))
}

func (p *propertyParser) isEnabled(key string) bool {
	return strings.EqualFold(strings.TrimSpace(p.properties[key]), "true")
}

// parseContainerSize returns the heap plus the overhead of the process whose keys start with prefix.
func (p *propertyParser) parseContainerSize(prefix string, defaultMB float64) record.Resource {
	heapMB := p.parseQuantity(prefix+"memory", mebibyteUnits, defaultMB)
	overheadMB := max(
		heapMB*p.parseQuantity(prefix+"memoryOverheadFactor", noUnits, defaultOverheadFactor),
		p.parseQuantity(prefix+"minMemoryOverhead", mebibyteUnits, defaultMinOverheadMB),
	)
	deprecatedKey := strings.Replace(prefix, "spark.", "spark.yarn.", 1) + "memoryOverhead"
	overheadMB = p.parseQuantity(deprecatedKey, mebibyteUnits, overheadMB)
	overheadMB = p.parseQuantity(prefix+"memoryOverhead", mebibyteUnits, overheadMB)
	return record.Resource{
		MemoryMB: int64(min(heapMB+overheadMB, maxCount)),
		VCores:   int64(max(p.parseCount(prefix+"cores", 1), 1)),
	}
}

func (p *propertyParser) parseExecutorSize() record.Resource {
	size := p.parseContainerSize("spark.executor.", defaultHeapMB)
	if p.isEnabled("spark.memory.offHeap.enabled") {
		const offHeapKey = "spark.memory.offHeap.size"
		if byteCount, err := strconv.ParseUint(p.properties[offHeapKey], 10, 50); err == nil {
			size.MemoryMB += int64(byteCount >> 20) // Its default unit is the byte.
		} else {
			size.MemoryMB += int64(p.parseQuantity(offHeapKey, mebibyteUnits, 0))
		}
	}
	if p.isEnabled("spark.yarn.isPython") {
		size.MemoryMB += int64(p.parseQuantity("spark.executor.pyspark.memory", mebibyteUnits, 0))
	}
	return size
}

// applyToApp sets the fields of app that its configuration determines.
func (p properties) applyToApp(app *record.SparkApp) error {
	parser := &propertyParser{properties: p}
	app.Queue = cmp.Or(p["spark.yarn.queue"], "default")
	app.SubmitTime = app.LaunchTime
	if p["spark.submit.deployMode"] == "cluster" {
		app.AMSize = parser.parseContainerSize("spark.driver.", defaultHeapMB)
		submitTime, _ := strconv.ParseInt(p["spark.app.submitTime"], 10, 64) // Since Spark 3.3.
		if submitTime > 0 && record.CheckTimestamp("spark.app.submitTime", submitTime) == nil {
			app.SubmitTime = min(submitTime, app.LaunchTime)
		}
	} else {
		app.AMSize = parser.parseContainerSize("spark.yarn.am.", defaultClientModeAMMB)
	}
	executorSize := parser.parseExecutorSize()
	executorSize.VCores = cmp.Or(app.ExecutorSize.VCores, executorSize.VCores)
	app.ExecutorSize = executorSize
	app.TaskCPUs = int64(max(parser.parseCount("spark.task.cpus", 1), 1))
	app.HasShuffleService = parser.isEnabled("spark.shuffle.service.enabled")
	parser.parseAllocation(app)
	return parser.err
}

func (p *propertyParser) parseAllocation(app *record.SparkApp) {
	const prefix = "spark.dynamicAllocation."
	app.IsDynamic = p.isEnabled(prefix + "enabled")
	if !app.IsDynamic {
		app.InitialExecutors = max(p.parseCount("spark.executor.instances", defaultExecutorInstances), 1)
		return
	}
	app.MinExecutors = p.parseCount(prefix+"minExecutors", 0)
	app.InitialExecutors = max(
		app.MinExecutors, p.parseCount(prefix+"initialExecutors", 0), p.parseCount("spark.executor.instances", 0))
	if maxExecutors := p.parseCount(prefix+"maxExecutors", maxCount); maxExecutors < maxCount {
		app.MaxExecutors = max(maxExecutors, app.InitialExecutors)
	}
	idleSeconds := p.parseQuantity(prefix+"executorIdleTimeout", secondUnits, defaultIdleSeconds)
	app.IdleTimeout = messages.Duration(idleSeconds * float64(messages.Second))
}
