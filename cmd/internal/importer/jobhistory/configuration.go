package jobhistory

import (
	"math"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
)

// ConfigurationSuffix follows the job ID in the name of a job's configuration file.
const ConfigurationSuffix = "_conf.xml"

// ApplyConfiguration copies the container sizes and the scheduling settings of a job configuration, whose root element
// is root, to job. It keeps only numbers, so none of the credentials in such a file is retained.
func ApplyConfiguration(job *record.MapReduceJob, root *hadoopxml.Element) error {
	properties := &hadoopxml.Properties{}
	if err := properties.AddConfiguration(root); err != nil {
		return err
	}
	// readNumber returns -1 for a missing number, as Hadoop 3 writes for a size that it derives from the heap size.
	readNumber := func(key string) float64 {
		property, _ := properties.Get(key)
		number, err := strconv.ParseFloat(strings.TrimSpace(property.Value), 64)
		if err == nil && 0 <= number && number <= math.MaxInt32 {
			return number
		}
		return -1
	}
	readSize := func(memoryKey, vcoresKey string) record.Resource {
		return record.Resource{
			MemoryMB: int64(max(readNumber(memoryKey), 0)),
			VCores:   int64(max(readNumber(vcoresKey), 0)),
		}
	}
	job.AMSize = readSize("yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.resource.cpu-vcores")
	job.MapSize = readSize("mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores")
	job.ReduceSize = readSize("mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores")
	job.RunningMapLimit = int(max(readNumber("mapreduce.job.running.map.limit"), 0))
	if slowStart := readNumber("mapreduce.job.reduce.slowstart.completedmaps"); slowStart >= 0 {
		job.SlowStart = new(min(slowStart, 1))
	}
	return nil
}
