package main

import (
	"fmt"
	"path/filepath"
)

// benchmarkTraces simulates two one-day Facebook traces from SWIM. It also measures loading the larger one by itself.
func (s *benchmarkSuite) benchmarkTraces() error {
	smallResult, err := s.measureFacebookTrace("2009", "600")
	if err != nil {
		return err
	}
	s.addRow("FB-2009, 600 nodes", smallResult, "")
	largeResult, err := s.measureFacebookTrace("2010", "3000")
	if err != nil {
		return err
	}
	s.addRow("FB-2010, 3,000 nodes", largeResult, fmt.Sprintf("%.1f×", computeCPURatio(largeResult, smallResult)))
	loadResult, err := s.measureFacebookTrace("2010", "3000", "--until", "1ms")
	if err != nil {
		return err
	}
	s.addRow("FB-2010, loading only", loadResult, "")
	return nil
}

func (s *benchmarkSuite) measureFacebookTrace(year, nodeCount string, extraArgs ...string) (measurement, error) {
	corpusDirectory := filepath.Join(s.sharedDirectory, "corpus")
	args := []string{
		"sim",
		"--conf", filepath.Join(corpusDirectory, "capacity", "stock-hadoop-2024.xml"),
		"--nodes", nodeCount,
		"--trace", filepath.Join(corpusDirectory, "swim", "FB-"+year+"_samples_24_times_1hr_0.tsv"),
	}
	return s.measureYarnlab(append(args, extraArgs...)...)
}
