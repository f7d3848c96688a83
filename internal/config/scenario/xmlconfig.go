package scenario

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/conffile"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// configurationFileNames lists the files of a configuration directory that affect scheduling, in load order.
var configurationFileNames = []string{
	"core-site.xml", "mapred-site.xml", "yarn-site.xml", "resource-types.xml", "node-resources.xml",
	"sls-runner.xml", "capacity-scheduler.xml",
}

// xmlConfiguration is the parsed content of hadoop.conf and hadoop.files.
type xmlConfiguration struct {
	properties             *hadoopxml.Properties
	propertyFiles          []*hadoopxml.Element // The root elements from which properties was merged.
	explicitAllocationFile *hadoopxml.Element   // A Fair Scheduler allocation file that is listed directly, or nil.
	directories            []string             // The directories in hadoop.conf, which may contain an allocation file.
	warnings               []source.Warning     // About the parts of the files that are not Hadoop's configuration.
}

func (c *inputCache) loadXMLConfiguration(sources *Hadoop) (*xmlConfiguration, error) {
	parse := func() (*xmlConfiguration, error) { return readXMLConfiguration(c.files, sources) }
	return loadCached(c, parse, "xml", sources.Conf, sources.Files)
}

func readXMLConfiguration(files *source.FileSet, sources *Hadoop) (*xmlConfiguration, error) {
	config := &xmlConfiguration{properties: &hadoopxml.Properties{}}
	for _, path := range sources.Conf {
		if err := config.addPath(files, string(path)); err != nil {
			return nil, source.WrapWithPosition(sources.FieldPosition("conf"), err)
		}
	}
	for _, inlineFile := range sources.Files {
		if err := config.addFile(newInlineFileSet(inlineFile.Key, inlineFile.Value), inlineFile.Key); err != nil {
			return nil, err
		}
	}
	return config, nil
}

// newInlineFileSet returns a set that has only one entry of hadoop.files, which therefore cannot include other files.
func newInlineFileSet(name, text string) *source.FileSet {
	return source.NewInMemoryFileSet(map[string]string{name: text})
}

// addPath adds a file of any format, or those of configurationFileNames that exist in a directory.
func (c *xmlConfiguration) addPath(files *source.FileSet, path string) error {
	entryNames, isDirectory, err := files.ListDirectory(path)
	if err != nil {
		return err
	}
	if !isDirectory {
		return c.addFile(files, path)
	}
	c.directories = append(c.directories, path)
	hasKnownFile := slices.Contains(entryNames, hadoop.AllocationFile)
	for _, fileName := range configurationFileNames {
		if !slices.Contains(entryNames, fileName) {
			continue
		}
		hasKnownFile = true
		if err := c.addFile(files, filepath.Join(path, fileName)); err != nil {
			return err
		}
	}
	if !hasKnownFile {
		return source.Errorf(source.Position{File: path},
			"contains none of yarn-site.xml, capacity-scheduler.xml and %s; list files with other names individually",
			hadoop.AllocationFile)
	}
	return nil
}

func (c *xmlConfiguration) addFile(files *source.FileSet, path string) error {
	file, err := conffile.ReadFile(files, path)
	if err != nil {
		return err
	}
	c.warnings = append(c.warnings, file.Warnings...)
	root := file.Root
	if root.Name == "allocations" {
		c.explicitAllocationFile = root
		return nil
	}
	c.propertyFiles = append(c.propertyFiles, root)
	return c.properties.AddConfiguration(root)
}

// findAllocationFile returns the root element of the Fair Scheduler's allocation file, or nil if there is none.
// pathProperty is yarn.scheduler.fair.allocation.file.
func (c *inputCache) findAllocationFile(
	config *xmlConfiguration, pathProperty hadoopxml.Property, scenarioPath string,
) (*hadoopxml.Element, error) {
	if config.explicitAllocationFile != nil {
		return config.explicitAllocationFile, nil
	}
	for _, path := range config.listAllocationFileCandidates(pathProperty, scenarioPath) {
		parse := func() (*hadoopxml.Element, error) { return hadoopxml.ReadFile(c.files, path) }
		root, err := loadCached(c, parse, "allocations", path)
		if !isMissingFileError(err) {
			return root, err
		}
	}
	return nil, nil
}

// listAllocationFileCandidates returns the paths at which to look for the allocation file, in order of precedence.
// In a file, pathProperty normally contains a path on the real cluster, so a file with the same base name next to
// the configuration takes precedence over that path.
func (c *xmlConfiguration) listAllocationFileCandidates(pathProperty hadoopxml.Property, scenarioPath string) []string {
	var candidates []string
	fileName := hadoop.AllocationFile
	if path := strings.TrimPrefix(pathProperty.Value, "file://"); path != "" {
		fileName = filepath.Base(path)
		if pathProperty.Position.Line > 0 {
			definingFile := pathProperty.Position.File
			candidates = []string{source.ResolvePath(definingFile, fileName), source.ResolvePath(definingFile, path)}
		} else { // The property comes from --set, so it is a local path.
			candidates = []string{source.ResolvePath(scenarioPath, path), source.ResolvePath(scenarioPath, fileName)}
		}
	}
	for _, directory := range slices.Backward(c.directories) {
		candidates = append(candidates, filepath.Join(directory, fileName))
	}
	return candidates
}

// isMissingFileError reports whether err means that the requested file does not exist. An error with a position refers
// to a missing include in a file that does exist.
func isMissingFileError(err error) bool {
	inputErr, ok := errors.AsType[*source.Error](err)
	return ok && inputErr.Position.File == "" && errors.Is(err, fs.ErrNotExist)
}
