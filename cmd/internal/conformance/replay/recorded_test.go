package replay

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

// Each file in testdata holds one family of cases, with the output of Hadoop's ResourceManager.
func TestRecordedCasesMatchHadoop(t *testing.T) {
	for _, path := range testutil.GlobFiles(t, "testdata/*.txtar*") {
		family, _, _ := strings.Cut(filepath.Base(path), ".")
		t.Run(family, func(t *testing.T) { assertCasesAgree(t, path) })
	}
}

func TestRealConfigurationCasesMatchHadoop(t *testing.T) {
	assertCasesAgree(t, testutil.RequireSharedPath(t, "corpus", "cases"))
}

// assertCasesAgree checks each case under path in a subtest that is named after the case's title.
func assertCasesAgree(t *testing.T, path string) {
	for _, testCase := range testutil.Must(ReadCases(path)) {
		title := ""
		if len(testCase.Header) > 0 {
			title = testCase.Header[0]
		}
		t.Run(title, func(t *testing.T) {
			difference, err := CheckCase(testCase)
			if err != nil {
				t.Fatal(err)
			}
			if difference != nil {
				t.Errorf("%s\nreproduce with: go run ./cmd/yarnlab replay %s",
					difference, testutil.Must(filepath.Abs(testCase.Path)))
			}
		})
	}
}
