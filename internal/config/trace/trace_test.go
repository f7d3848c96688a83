package trace

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

var (
	defaultResource = messages.Resources{MemoryMB: 1024, VCores: 1}
	defaultOptions  = Options{
		MapReduceSizes:      MapReduceSizes{AM: defaultResource, Map: defaultResource, Reduce: defaultResource},
		DefaultAMResource:   defaultResource,
		DefaultTaskResource: defaultResource,
		SWIM:                DefaultSWIMModel,
		MachineMemoryMB:     100_000,
		ResourceTypes:       []string{"gpu"},
	}
)

// readTraceText reads text as a trace file named "t".
func readTraceText(text string, options Options) (*Trace, error) {
	return ReadTrace(source.NewInMemoryFileSet(map[string]string{"t": text}), "t", options)
}

// readTopologyText reads text as an SLS node file.
func readTopologyText(text string, resourceTypes []string) (*Topology, error) {
	return ReadTopology(source.NewInMemoryFileSet(map[string]string{"n": text}), "n", defaultResource, resourceTypes)
}

// formatJobs returns one line per job:
//
//	LINE NAME@SUBMIT_TIME QUEUE/USER KIND AM_MEMORY: STAGE MEMORY,VCORES,GPUS+DELAY COUNT×MIN..MAX[LOCATIONS]
func formatJobs(jobs ...Job) string {
	var text strings.Builder
	for _, job := range jobs {
		fmt.Fprintf(&text, "%d %s@%d %s/%s %s %d:",
			job.Line, job.Name, job.SubmitTime, job.Queue, job.User, job.Kind, job.AMResource.MemoryMB)
		for _, stage := range job.Stages {
			fmt.Fprintf(&text, " %s %d,%d,%d+%d",
				stage.Name, stage.Size.MemoryMB, stage.Size.VCores, stage.Size.Custom[0], stage.Delay)
			for _, group := range stage.Groups {
				fmt.Fprintf(&text, " %d×%d..%d%v",
					group.TaskCount, group.MinDuration, group.MaxDuration, group.PreferredLocations)
			}
		}
		text.WriteString("\n")
	}
	return strings.ReplaceAll(text.String(), "[]", "")
}

const (
	slsSample = `{"num.nodes": 3}
{"job.id": "a", "job.start.ms": "5", "job.queue.name": "q", "job.user": "u", "am.memory-mb": 2048, "job.tasks": [
  {"container.type": "reduce", "duration.ms": 7, "container.gpu": 1},
  {"container.start.ms": "10", "container.end.ms": 30, "container.host": "/r/n"},
  {"count": 2, "container.duration.ms": 20, "container.host": "/r/n"}]}
{"yarn.sls.am.type": "dag", "job.count": 2, "job.tasks": [{"duration.ms": 1, "container.request.delay": 9}]}
{"am.type": "stream", "job.start.ms": 1, "job.end.ms": 61, "job.tasks": [{"duration.ms": 1}]}`

	rumenSample = `{"user": "u", "jobID": "j", "queue": "q", "submitTime": 1371222054499, "mapTasks": [
  {"attempts": [{"hostName": "/r/n", "startTime": 10, "finishTime": 30, "result": "SUCCESS"},
                {"startTime": 20, "finishTime": 31, "result": "KILLED"}]},
  {"attempts": []}],
 "reduceTasks": [{"attempts": [{"startTime": 40, "finishTime": 45, "hostName": null}]}],
 "jobProperties": {"mapreduce.reduce.memory.mb": "4096", "mapreduce.map.memory.mb": "-1",
                   "yarn.app.mapreduce.am.resource.mb": "1536"}}`

	synthSample = `{"num_jobs": 1, "workloads": [{"workload_weight": 1, "queue_name": "q",
 "time_distribution": [{"time": 3, "weight": 1}],
 "job_classes": [{"class_name": "c", "user_name": "u", "class_weight": 1, "tasks": [
  {"type": "map", "count": {"val": 2}, "time": {"discrete": ["500", "9"], "weights": [1, 0]},
   "max_memory": {"val": 2048}}]}]}]}`

	swimSample = "small\t49\t49\t0\t0\t99\nlarge\t101\t52\t268435456\t1073741824\t1073741824\n"
)

func TestReadTraceParsesJSONFormats(t *testing.T) {
	for _, test := range []struct{ name, text, expected string }{
		{
			name: "SLS",
			text: slsSample,
			expected: "2 a@5 q/u mapreduce 2048: map 1024,1,0+0 3×20..20[{n /r}] reduce 1024,1,1+0 1×7..7\n" +
				"6 job_2-1@0 / dag 1024: map 1024,1,0+9 1×1..1\n" +
				"6 job_2-2@0 / dag 1024: map 1024,1,0+9 1×1..1\n" +
				"7 job_4@1 / stream 1024: map 1024,1,0+0 1×60..60\n",
		},
		{
			name:     "SLS array",
			text:     `[{"job.tasks": [{"duration.ms": 1e3}]}]`,
			expected: "1 job_1@0 / mapreduce 1024: map 1024,1,0+0 1×1000..1000\n",
		},
		{
			name:     "Rumen",
			text:     rumenSample,
			expected: "1 j@0 q/u mapreduce 1536: map 1024,1,0+0 1×20..20[{n /r}] reduce 4096,1,0+0 1×5..5\n",
		},
		{
			name:     "SYNTH",
			text:     synthSample,
			expected: "3 c_000000@3000 q/u mapreduce 1024: map 2048,1,0+0 2×500..500\n",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			actual := formatJobs(testutil.Must(readTraceText(test.text, defaultOptions)).Jobs...)
			if actual != test.expected {
				t.Errorf("expected\n%sactual\n%s", test.expected, actual)
			}
		})
	}
}

func TestSWIMAcceptsAlternativeDelimitersAndLineEndings(t *testing.T) {
	const expected = "0 small@49000 / mapreduce 1024: map 1024,1,0+0 1×8000..12000\n" +
		"0 large@101000 / mapreduce 1024: map 1024,1,0+0 2×33600..50400 reduce 1024,1,0+0 2×212800..319200\n"
	for name, text := range map[string]string{
		"tabs":       swimSample,
		"CR":         strings.ReplaceAll(swimSample, "\n", "\r"),
		"CRLF":       "\ufeff" + strings.ReplaceAll(swimSample, "\n", "\t\t\r\n\r\n"),
		"commas":     "Jobs of May\n\nname,time,gap,in,shuffle,out\n" + strings.ReplaceAll(swimSample, "\t", ","),
		"semicolons": strings.ReplaceAll(swimSample, "\t", ";") + ";;;;;\n",
		"spaces":     strings.ReplaceAll(swimSample, "\t", "   "),
	} {
		t.Run(name, func(t *testing.T) {
			jobs := testutil.Must(readTraceText(text, defaultOptions)).Jobs
			for i := range jobs {
				jobs[i].Line = 0 // Line numbers differ between the variants.
			}
			if actual := formatJobs(jobs...); actual != expected {
				t.Errorf("expected\n%sactual\n%s", expected, actual)
			}
		})
	}
}

func TestLegacySynthSamplesMatchConfiguredMeans(t *testing.T) {
	const text = `{"num_jobs": 400, "rand_seed": 2, "workloads": [{"workload_weight": 1,
		"time_distribution": [{"time": 10, "weight": 1}, {"time": 20, "weight": 0}],
		"job_classes": [
			{"class_weight": 1, "mtasks_avg": 5, "mtasks_stddev": 1, "mtime_avg": 10, "mtime_stddev": 4}]}]}`
	var taskCount, totalDuration float64
	for _, job := range testutil.Must(readTraceText(text, defaultOptions)).Jobs {
		if job.SubmitTime < 10_000 || job.SubmitTime >= 20_000 {
			t.Fatalf("%s: expected a submit time in [10000, 20000), actual %d", job.Name, job.SubmitTime)
		}
		for _, group := range job.Stages[0].Groups {
			taskCount += float64(group.TaskCount)
			totalDuration += float64(group.TaskCount) * float64(group.MaxDuration)
		}
	}
	if tasksPerJob := taskCount / 400; math.Abs(tasksPerJob-5) > 0.2 {
		t.Errorf("mean task count: expected 5 ± 0.2, actual %.2f", tasksPerJob)
	}
	if meanDuration := totalDuration / taskCount; math.Abs(meanDuration-10_000) > 300 {
		t.Errorf("mean task duration: expected 10000 ± 300 ms, actual %.0f ms", meanDuration)
	}
}

func TestReadTraceRejectsInvalidInput(t *testing.T) {
	const job = `{"job.tasks": [{"duration.ms": 1}]}` + "\n"
	for text, expected := range map[string]string{
		strings.Repeat(job, 999) + `{"job.id": x}`:  "t:1000: invalid JSON",
		job + `{"job.tasks": [` + "\n":              "invalid JSON: unexpected EOF",
		job + "{\"job.tasks\": [\n{\"count\": 2}]}": "t:3: this task requires container.duration.ms",
		job + `{"job.start.ms": "soon"}`:            `t:2: job.start.ms must be an integer, found "soon"`,
		job + `{"job.id": "b"}`:                     "t:2: b has no job.tasks",
		`{"num_jobs": 3, "workloads": []}`:          "at least one positive workload_weight",

		`{"job.tasks": [{"duration.ms": 1, "count": 1e12}]}`:           "from 1 to 50000000 tasks",
		`{"job.tasks": [{"duration.ms": 1, "container.type": "mpa"}]}`: "must be map or reduce",

		`{"rack": "r", "nodes": []}`: "an SLS node file",
		`{"apps": null}`:             "yarnlab import",
		"<configuration/>":           "an XML file",
		"\n":                         "an empty file",
		"some\nprose\n":              "not a trace",

		swimSample + "Total\t1\t1\t1\t0\t0\n": `t:3: "Total" appears to be a spreadsheet's total row`,
		swimSample + "j\t1\t1\t1,000\t0\t0\n": "t:3: input bytes must be a non-negative number",
		swimSample + "j\t1\t1\n":              "t:3: a SWIM job has 6 columns",
		"j\t1\t1\tmuch\t0\t0\n" + swimSample:  "t:1: input bytes",
	} {
		_, err := readTraceText(text, defaultOptions)
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an input error containing %q, actual %v", expected, err)
		}
	}
}

func TestJobLimitStopsParsingBeforeInvalidInput(t *testing.T) {
	options := defaultOptions
	options.JobLimit = 2
	for _, text := range []string{swimSample + "invalid", slsSample + "invalid"} {
		if jobs := testutil.Must(readTraceText(text, options)).Jobs; len(jobs) != 2 {
			t.Errorf("expected 2 jobs, actual\n%s", formatJobs(jobs...))
		}
	}
}

func TestReadTopologyParsesNodesAndLabels(t *testing.T) {
	const text = `{"nodes": [{"node": "a", "memory-mb": "2048", "gpu": 2},
		{"labels": "ssd(exclusive=false)"}], "rack": "r1"}`
	const expected = "[{{a /r1  {2048 1 [2 0 0 0]} 0} 1} {{unnamed-2 /r1 ssd {1024 1 [0 0 0 0]} 0} 2}] [{ssd false}] 1"
	topology := testutil.Must(readTopologyText(text, defaultOptions.ResourceTypes))
	if actual := fmt.Sprint(topology.Nodes, topology.Labels, len(topology.Warnings)); actual != expected {
		t.Errorf("expected %s\nactual   %s", expected, actual)
	}
}

func TestReadTraceParsesPublishedTraces(t *testing.T) {
	corpusDirectory := testutil.RequireSharedPath(t, "corpus")
	for name, expectedJobCount := range map[string]int{
		"sls/inputsls.json":                       2,
		"sls/sls-dag.json":                        2,
		"sls/netsls-jobs-long.json":               100,
		"sls/netsls-jobs-string-numbers.json":     10,
		"rumen/2jobs2min-rumen-jh.json":           2,
		"rumen/gridmix-wordcount.json.gz":         1,
		"rumen/gridmix-wordcount2.json":           2,
		"synth/syn.json":                          10,
		"synth/syn_generic.json":                  10,
		"synth/syn_stream.json":                   5,
		"swim/FB-2009_samples_24_times_1hr_0.tsv": 5894,

		"swim/FB-2010_samples_24_times_1hr_withInputPaths_0.tsv": 25428,
	} {
		trace, err := ReadTrace(&source.FileSet{}, filepath.Join(corpusDirectory, name), defaultOptions)
		if err != nil {
			t.Error(err)
		} else if len(trace.Jobs) != expectedJobCount {
			t.Errorf("%s: expected %d jobs, actual %d", name, expectedJobCount, len(trace.Jobs))
		}
	}
}

func isRunnableJob(job Job) bool {
	for _, stage := range job.Stages {
		for _, group := range stage.Groups {
			if group.TaskCount <= 0 || group.MinDuration <= 0 || group.MinDuration > group.MaxDuration {
				return false
			}
		}
	}
	return job.SubmitTime >= 0 && len(job.Stages) > 0 && job.findStageCycle() == nil
}

// FuzzRead checks that any text is either rejected with an input error or parsed into runnable jobs.
func FuzzRead(f *testing.F) {
	const topologySample = `{"rack": "r", "nodes": [{"node": "a", "labels": "x"}]}`
	for _, text := range []string{
		slsSample, rumenSample, synthSample, swimSample, topologySample, jobCSVSample, stageCSVSample, alibabaSample,
	} {
		f.Add(text)
	}
	options := defaultOptions
	options.JobLimit = 20
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := readTopologyText(text, nil); err != nil && !source.IsInputError(err) {
			t.Fatal(err)
		}
		trace, err := readTraceText(text, options)
		if source.IsInputError(err) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, job := range trace.Jobs {
			if !isRunnableJob(job) {
				t.Fatalf("the job is not runnable: %s", formatJobs(job))
			}
		}
	})
}
