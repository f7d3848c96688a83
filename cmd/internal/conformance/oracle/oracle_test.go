package oracle

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestMissingJavaErrorHasInstallInstructions(t *testing.T) {
	const expected = "install a JDK of version 17 or later and Maven"
	t.Setenv("PATH", t.TempDir())
	_, err := (&Hadoop{Log: io.Discard}).RunCase(t.Context(), &replay.Case{})
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("expected an error that contains %q, actual %v", expected, err)
	}
}

func TestHadoopVersionMatchesPOM(t *testing.T) {
	pom := string(testutil.Must(harnessSource.ReadFile("harness/pom.xml")))
	if !strings.Contains(pom, "<hadoop.version>"+HadoopVersion+"<") {
		t.Errorf("hadoop.version in harness/pom.xml is not %s", HadoopVersion)
	}
}

func TestHadoopReproducesRecordedOutput(t *testing.T) {
	testutil.RequireProgram(t, "java")
	testutil.RequireProgram(t, "mvn")
	hadoop := &Hadoop{Log: os.Stderr}
	t.Cleanup(func() {
		if err := hadoop.Close(); err != nil {
			t.Error(err)
		}
	})
	for _, family := range []string{"preemption-lazy", "fair-preemption"} {
		expected := testutil.Must(replay.ReadCases(filepath.Join("..", "replay", "testdata", family+".txtar.gz")))[0]
		actual, err := hadoop.RunCase(t.Context(), expected)
		difference := replay.FindFirstDifference(actual.Case, expected)
		if err != nil || difference != nil || len(actual.Steps) != len(expected.Steps) {
			t.Errorf("%s: ran %d of %d steps; difference: %v; error: %v",
				family, len(actual.Steps), len(expected.Steps), difference, err)
		}
	}
}
