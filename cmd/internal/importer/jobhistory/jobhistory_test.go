package jobhistory

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func readCapturedFile(capture, jobID string) []byte {
	path := filepath.Join("..", "testdata", "captures", capture, "history", jobID+".jhist.gz")
	return testutil.Must((&source.FileSet{}).ReadText(path))
}

var (
	jsonFile = readCapturedFile("mixed.limited", "job_1799216467455_0001")
	// Four map attempts in binaryFile were preempted.
	binaryFile = readCapturedFile("pipeline.preempt", "job_1799343356089_0001")
)

func TestBothEncodingsYieldOneAttemptPerTask(t *testing.T) {
	for expected, content := range map[string][]byte{
		"job_1799216467455_0001 alice root.etl 14 1 false": jsonFile,
		"job_1799343356089_0001 alice root.etl 14 2 false": binaryFile,
	} {
		job, jobID, err := ReadJob("a.jhist", iotest.HalfReader(bytes.NewReader(content)))
		if err != nil {
			t.Fatal(err)
		}
		actual := fmt.Sprintf("%s %s %s %d %d %t",
			jobID, job.User, job.Queue, len(job.Maps), len(job.Reduces), job.IsRunning)
		if actual != expected {
			t.Errorf("expected %s, actual %s", expected, actual)
		}
		for _, attempt := range job.Maps {
			if attempt.Duration() < 30_000 || attempt.ContainerID.Sequence == 0 {
				t.Errorf("%s: expected a complete map of at least 30 s, actual %+v", jobID, attempt)
			}
		}
	}
}

func TestInvalidFileIsInputError(t *testing.T) {
	for expected, content := range map[string][]byte{
		"a.jhist: an event is truncated": binaryFile[:len(binaryFile)-9],
		"an event is truncated":          jsonFile[:len(jsonFile)-9],
		"not a Unix timestamp":           bytes.Replace(jsonFile, []byte("1799216471983"), []byte("1799216471"), 1),
		"a.jhist:2: invalid Avro schema": []byte("Avro-Json\n{\n"),
		"has no JOB_SUBMITTED event":     []byte("Avro-Json\n\"null\"\n"),
		"schema is not that":             []byte("Avro-Binary\n\"null\"\nx"),
	} {
		_, _, err := ReadJob("a.jhist", bytes.NewReader(content))
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an input error with %q, actual %v", expected, err)
		}
	}
}

// FuzzReadJob varies only the events, because a mutation of the long schema rarely leaves it valid.
func FuzzReadJob(f *testing.F) {
	schema := bytes.SplitAfterN(binaryFile, []byte("\n"), 3)[1]
	for isBinary, content := range map[bool][]byte{false: jsonFile, true: binaryFile} {
		f.Add(isBinary, bytes.SplitAfterN(content, []byte("\n"), 3)[2][:2000])
	}
	f.Fuzz(func(t *testing.T, isBinary bool, events []byte) {
		header := map[bool]string{false: jsonHeader, true: binaryHeader}[isBinary]
		_, _, err := ReadJob("a.jhist", strings.NewReader(header+"\n"+string(schema)+string(events)))
		if err != nil && !source.IsInputError(err) {
			t.Fatal(err)
		}
	})
}
