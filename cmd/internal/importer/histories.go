package importer

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/jobhistory"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/sparklog"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// The parts of Spark's file names.
const (
	sparkStatusPrefix     = "appstatus_"
	sparkInProgressSuffix = ".inprogress"
	sparkCompactSuffix    = ".compact"
)

// deferredFiles has the files that are read after all others, because each is only a part of a history.
type deferredFiles struct {
	jobConfigurations []string
	// sparkParts has the files of each rolling event log by their index. Its key is the path of the log's status file.
	sparkParts map[string]map[int]string
}

// addIfDeferred records path and returns true if its name is that of a job configuration or a part of a rolling log.
func (d *deferredFiles) addIfDeferred(path string) bool {
	name := filepath.Base(path)
	if strings.HasPrefix(name, "job_") && strings.HasSuffix(name, jobhistory.ConfigurationSuffix) {
		d.jobConfigurations = append(d.jobConfigurations, path)
		return true
	}
	logName, index, isPart := sparklog.ParsePartName(name)
	if !isPart {
		return isCompanionFile(name) // The shell may have expanded a pattern to it.
	}
	statusPath := filepath.Join(filepath.Dir(path), sparkStatusPrefix+logName)
	if d.sparkParts == nil {
		d.sparkParts = map[string]map[int]string{}
	}
	if d.sparkParts[statusPath] == nil {
		d.sparkParts[statusPath] = map[int]string{}
	}
	d.sparkParts[statusPath][index] = path
	return true
}

func (c *clusterImporter) readDeferredFiles(ctx context.Context) error {
	for _, path := range c.deferredFiles.jobConfigurations {
		if err := c.readJobConfiguration(ctx, path); err != nil {
			return err
		}
	}
	for _, statusPath := range slices.Sorted(maps.Keys(c.deferredFiles.sparkParts)) {
		if err := c.readRollingLog(ctx, statusPath); err != nil {
			return err
		}
	}
	return nil
}

func (c *clusterImporter) readJobHistory(name string, input io.Reader) error {
	job, jobID, err := jobhistory.ReadJob(name, input)
	if err != nil {
		return err
	}
	if job.IsRunning {
		c.incompleteFiles = append(c.incompleteFiles, name)
	}
	// Each attempt of an ApplicationMaster writes a file, and the last one repeats the tasks that it recovered.
	app := c.apps.FindOrAdd(jobhistory.ConvertJobID(jobID), source.Position{File: name})
	if app.Job == nil || job.EndTime >= app.Job.EndTime {
		app.Job = job
	}
	return nil
}

func (c *clusterImporter) readJobConfiguration(ctx context.Context, path string) error {
	jobID := strings.TrimSuffix(filepath.Base(path), jobhistory.ConfigurationSuffix)
	app := c.apps[jobhistory.ConvertJobID(jobID)]
	if app == nil || app.Job == nil {
		c.skippedFiles = append(c.skippedFiles, path)
		return nil
	}
	root, err := hadoopxml.ReadFile(source.NewFileSet(ctx), path)
	if err != nil {
		return err
	}
	return jobhistory.ApplyConfiguration(app.Job, root)
}

func (c *clusterImporter) readRollingLog(ctx context.Context, statusPath string) error {
	pathsByIndex := c.deferredFiles.sparkParts[statusPath]
	indexes := slices.Sorted(maps.Keys(pathsByIndex))
	_, err := os.Stat(statusPath + sparkInProgressSuffix)
	isInProgress := err == nil
	reader := sparklog.NewReader()
	for i, index := range indexes {
		path := pathsByIndex[index]
		switch {
		case strings.HasSuffix(path, sparkCompactSuffix):
			c.addFinding("%s is skipped, because compaction has removed its finished jobs.", filepath.Dir(path))
			return nil
		case index != i+1:
			return source.Errorf(source.Position{File: path}, "the rolling event log lacks its file number %d", i+1)
		}
		err := readDecompressed(source.NewFileSet(ctx), path, func(input *bufio.Reader) error {
			return reader.ReadFile(path, input, isInProgress && i+1 == len(indexes))
		})
		if err != nil {
			return err
		}
	}
	firstPath := pathsByIndex[indexes[0]]
	err = c.addSparkApp(firstPath, reader)
	if errors.Is(err, errUnknownFormat) {
		c.skippedFiles = append(c.skippedFiles, firstPath)
		return nil
	}
	return source.WrapWithPosition(source.Position{File: firstPath}, err)
}

// addSparkApp records the application that reader has read from the file name, unless a later attempt is recorded.
func (c *clusterImporter) addSparkApp(name string, reader *sparklog.Reader) error {
	spark, appID, err := reader.BuildApp()
	switch {
	case errors.Is(err, sparklog.ErrNoApplication):
		return unusableLogError{reason: err.Error()}
	case err != nil:
		return err
	case !strings.HasPrefix(appID, "application_"):
		return unusableLogError{reason: "this Spark application did not run on YARN"}
	}
	if spark.IsRunning {
		c.incompleteFiles = append(c.incompleteFiles, name)
	}
	app := c.apps.FindOrAdd(appID, source.Position{File: name})
	if app.Spark == nil || spark.Attempt >= app.Spark.Attempt {
		app.Spark = spark
	}
	return nil
}

// unusableLogError is an errUnknownFormat for a valid Spark event log that has no YARN application.
type unusableLogError struct{ reason string }

func (e unusableLogError) Error() string { return e.reason }

func (unusableLogError) Unwrap() error { return errUnknownFormat }
