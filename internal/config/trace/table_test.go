package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

const (
	jobCSVSample = "job,submit_s,tasks,duration_s,memory_mb,vcores\na,0,100,600,4096,2\nb,30,10,3600,8192,4\n"

	stageCSVSample = `job,stage,after,submit_s,duration_s,queue
a,join,scan; lookup,1.5,3,q
b,only,,2,4,
a,scan,,,1,
a,lookup,,1.5,2,q
`
	alibabaSample = `R3_1_2,2,j_1,1,Terminated,100,150,200,1
M1,10,j_1,1,Terminated,100,120,50,0.5
M1,1,j_2,1,Running,90,0,100,0.5
task_Nzg3,1,j_3,12,Terminated,130,130,,
M2_9,1,j_1,1,Terminated,105,140,100,101
M1_2,1,j_4,1,Terminated,90,95,100,1
R2_1,1,j_4,1,Terminated,90,95,100,1
M1,1,j_5,1,Terminated,0,95,100,1
`
)

func assertJobs(t *testing.T, text string, options Options, expected string) *Trace {
	t.Helper()
	trace := testutil.Must(readTraceText(text, options))
	var actual string
	for _, job := range trace.Jobs {
		job.Line = 0
		actual += strings.TrimSpace(formatJobs(job)[len("0 "):])
		for _, stage := range job.Stages {
			if stage.After != nil {
				actual += fmt.Sprint(" ", stage.After)
			}
		}
		actual += "\n"
	}
	if actual != expected {
		t.Errorf("%s\nexpected\n%sactual\n%s", text, expected, actual)
	}
	return trace
}

func TestJobCSVIsRecognizedByItsHeader(t *testing.T) {
	const expected = "a@0 / batch 1024:  4096,2,0+0 100×600000..600000\n" +
		"b@30000 / batch 1024:  8192,4,0+0 10×3600000..3600000\n"
	for _, text := range []string{
		jobCSVSample,
		"\n\nJobs of May\n# exported\n" + strings.ReplaceAll(jobCSVSample, ",", ";") + ";;;;;\n",
		"\ufeff" + strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(jobCSVSample),
		"VCores, Duration_s, note, job, memory_mb, tasks, submit_s\n" +
			"2,600,\"x, y\",a,4096,100,1700000000\n4,3600,,b,8192.0,10,1700000030\n",
	} {
		assertJobs(t, text, defaultOptions, expected)
	}
}

func TestJobCSVRowsCanBeStages(t *testing.T) {
	const firstJob = "a@1500 q/ batch 1024: join 1024,1,0+0 1×3000..3000 scan 1024,1,0+0 1×1000..1000 " +
		"lookup 1024,1,0+0 1×2000..2000 [1 2] [] []\n"
	assertJobs(t, stageCSVSample, defaultOptions, firstJob+"b@2000 / batch 1024: only 1024,1,0+0 1×4000..4000 []\n")
	options := defaultOptions
	options.JobLimit = 1
	assertJobs(t, stageCSVSample, options, firstJob)
}

func TestAlibabaTraceKeepsDependencies(t *testing.T) {
	const expected = "j_1@0 / batch 1024: R3_1_2 1000,2,0+0 2×10000..10000 M1 500,1,0+0 10×20000..20000 " +
		"M2_9 1024,1,0+0 1×35000..35000 [1 2] [] []\n" +
		"j_3@30000 / batch 1024: task_Nzg3 1024,1,0+0 1×1000..1000 []\n"
	const header = "task_name,inst_num,job_name,task_type,status,start_time,end_time,plan_cpu,plan_mem\n"
	for _, text := range []string{alibabaSample, header + alibabaSample} {
		warnings := fmt.Sprint(assertJobs(t, text, defaultOptions, expected).Warnings)
		for _, expectedText := range []string{"3 of 5 jobs are omitted", "M2_9 in j_1 on task 9", "the default size"} {
			if !strings.Contains(warnings, expectedText) {
				t.Errorf("expected a warning with %q, actual %s", expectedText, warnings)
			}
		}
	}
}

func TestInvalidTablesAreRejected(t *testing.T) {
	const numbers = "\na,0,100,600,4096,2\n"
	for text, expected := range map[string]string{
		"name,arrival,width,runtime,mem,cpus" + numbers:         "t:1: the header is neither",
		"name arrival width runtime mem cpus\na 0 1 6 4 2\n":    "t:1: the header is neither",
		"job,submit_s,tasks,seconds,memory_mb,vcores" + numbers: "t:1: the header lacks the column duration_s",
		"job,submit_s,duration_s,job\n":                         `t:1: the header has the column "job" twice`,
		"job,submit_s,duration_s,after\n":                       "t:1: the column after",
		"job,submit_s,duration_s\n":                             "no jobs",

		jobCSVSample + "c,1,1,1\n":         "t:4: expected 6 columns, found 4",
		jobCSVSample + "c,1,1,1,4,096,1\n": "t:4: expected 6 columns, found 7",
		jobCSVSample + "c,1,1.5,1,1,1\n":   "t:4: tasks must be an integer",
		jobCSVSample + "c,1,1,10m,1,1\n":   "t:4: duration_s must be a number",
		jobCSVSample + "c,NaN,1,1,1,1\n":   "t:4: submit_s must be a number",
		jobCSVSample + ",1,1,1,1,1\n":      "t:4: job is empty",
		jobCSVSample + "Total,1,1,1,1,1\n": "t:4: \"Total\" appears to be",
		stageCSVSample + "a,scan,,,1,\n":   "t:6: a already has a stage named scan",
		stageCSVSample + "a,x,only,,1,\n":  `t:6: after: a has no stage named "only"`,
		stageCSVSample + "a,x,x,,1,\n":     "t:2: the stages of a form a cycle: x after x",
		stageCSVSample + "a,x,,7,1,\n":     "t:6: submit_s differs from line 2",
		stageCSVSample + "a,x,,,1,other\n": "t:6: queue differs from line 2",

		"job,stage,submit_s,duration_s,tasks\na,x,0,1,50000000\na,y,0,1,1\n": "t:2: a has more than 50000000 tasks",

		alibabaSample + "M1,1,j_6,1,Terminated,soon,1,1,1\n": "t:9: start_time must be a number",
		alibabaSample + "R1,1,j_1,1,Terminated,1,2,1,1\n":    "the tasks M1 and R1 of j_1",
		"M1,1,j_1,1,Failed,1,2,1,1\n":                        "t:1: 1 of 1 jobs are omitted",
	} {
		_, err := readTraceText(text, defaultOptions)
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an input error containing %q, actual %v", expected, err)
		}
	}
}
