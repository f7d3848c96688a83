package cluster_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
)

func TestSaveScenariosDoesNotOverwriteFiles(t *testing.T) {
	directory := t.TempDir()
	var actual []string
	for _, content := range []string{"one", "two", "one"} {
		failure := cluster.ChaosFailure{Kind: "panic", Seed: 5, YAML: []byte(content)}
		report := cluster.ChaosReport{Failures: []cluster.ChaosFailure{failure}}
		if err := report.SaveScenarios(directory); err != nil {
			t.Fatal(err)
		}
		actual = append(actual, filepath.Base(report.Failures[0].Scenario))
	}
	expected := []string{"panic-seed-5.yaml", "panic-seed-5-2.yaml", "panic-seed-5.yaml"}
	if !slices.Equal(actual, expected) {
		t.Errorf("file names are %v, expected %v", actual, expected)
	}
}
