package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	appsFileName = "apps.jsonl"
	// maxInlineEntryCount is the number of apps, stages and groups above which the apps are written to appsFileName.
	maxInlineEntryCount = 2000
)

// checkOutputDirectory fails before any source is read if the scenario could not be written.
func (c *clusterImporter) checkOutputDirectory() error {
	for _, name := range []string{scenario.DefaultFileName, appsFileName} {
		path := filepath.Join(c.OutputDirectory, name)
		if _, err := os.Lstat(path); err == nil {
			return source.Errorf(source.Position{File: path}, "already exists; remove it, or specify another path")
		}
	}
	return nil
}

// writeScenario writes document with absolute configuration paths and the assumptions as a header comment, and returns
// the path of the scenario file.
func (c *clusterImporter) writeScenario(document scenario.Document) (string, error) {
	document.Hadoop.Conf = nil
	for _, configurationPath := range c.configurationPaths {
		absolutePath, err := filepath.Abs(string(configurationPath))
		if err != nil {
			return "", err
		}
		document.Hadoop.Conf = append(document.Hadoop.Conf, scenario.Path(absolutePath))
	}
	if countEntries(document.Apps) > maxInlineEntryCount {
		if err := writeAppsFile(filepath.Join(c.OutputDirectory, appsFileName), document.Apps); err != nil {
			return "", err
		}
		document.Apps = []scenario.App{}
		document.AppsFile = appsFileName
	}
	documentYAML, err := document.EncodeYAML()
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "# yaml-language-server: $schema=%s\n", scenario.SchemaFileName)
	text.WriteString("# Written by yarnlab import. Estimated:\n")
	for _, assumption := range c.result.Assumptions {
		fmt.Fprintf(&text, "# - %s\n", assumption)
	}
	text.Write(documentYAML)
	path := filepath.Join(c.OutputDirectory, scenario.DefaultFileName)
	return path, scenario.CreateFile(path, text.Bytes())
}

func countEntries(apps []scenario.App) int {
	count := len(apps)
	for i := range apps {
		for j := range apps[i].Stages {
			count += 1 + len(apps[i].Stages[j].Groups)
		}
	}
	return count
}

func writeAppsFile(path string, apps []scenario.App) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := source.CreateNewFile(path, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(scenario.WriteApps(buffered, apps), buffered.Flush(), file.Close())
}
