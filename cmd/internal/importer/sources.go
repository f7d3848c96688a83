package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/jobhistory"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/rmlog"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/sparklog"
	"github.com/yarnlab/yarnlab/internal/config/conffile"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// maxListedFileCount is the number of file names in a finding.
const maxListedFileCount = 3

var errUnknownFormat = errors.New("contains neither a YARN REST API response, a ResourceManager log, " +
	"a job history, a Spark event log nor a Hadoop configuration")

// configurationMarkers are the files that make their directory a Hadoop configuration directory.
var configurationMarkers = []string{"yarn-site.xml", "capacity-scheduler.xml", "mapred-site.xml", hadoop.AllocationFile}

func (c *clusterImporter) readSources(ctx context.Context) error {
	for _, name := range c.Sources {
		if err := c.readSource(ctx, name); err != nil {
			return err
		}
	}
	if err := c.readDeferredFiles(ctx); err != nil {
		return err
	}
	c.describeFiles("Files that are not a source for YARN are skipped", c.skippedFiles)
	c.describeFiles("Histories that are in progress or truncated are used only where no other source has more",
		c.incompleteFiles)
	if count := c.log.UnreadableCount; count > 0 {
		c.addFinding("Log messages that are truncated or have no timestamp are skipped: %d, the first at %s.",
			count, c.log.FirstUnreadable)
	}
	if count := c.log.AttachLogs(); count > 0 {
		c.addAssumption("Apps during which the log's clock changed are imported without their containers: %d.", count)
	}
	return nil
}

// describeFiles adds a finding with the number of paths and the first of them, unless there is none.
func (c *clusterImporter) describeFiles(description string, paths []string) {
	if len(paths) > 0 {
		listedPaths := paths[:min(len(paths), maxListedFileCount)]
		c.addFinding("%s: %d, such as %s.", description, len(paths), strings.Join(listedPaths, ", "))
	}
}

// readSource reads the URL, directory or file name.
func (c *clusterImporter) readSource(ctx context.Context, name string) error {
	lowerCaseName := strings.ToLower(name)
	if strings.HasPrefix(lowerCaseName, "http://") || strings.HasPrefix(lowerCaseName, "https://") {
		missingResources, err := c.responses.FetchCluster(ctx, name, c.Client)
		if len(missingResources) > 0 {
			c.addFinding("The server does not provide %s.", strings.Join(missingResources, " and "))
		}
		return err
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return c.readDirectory(ctx, name)
	}
	return c.readFile(ctx, name)
}

// readDirectory reads the sources below root. It does not follow links to directories.
func (c *clusterImporter) readDirectory(ctx context.Context, root string) error {
	isConfigurationDirectory := map[string]bool{}
	hasSource := false
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		isHidden := path != filepath.Clean(root) && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case err != nil:
			return source.WrapWithPosition(source.Position{File: path}, errors.Unwrap(err))
		case entry.IsDir() && isHidden:
			return filepath.SkipDir
		case entry.IsDir() && containsConfiguration(path):
			isConfigurationDirectory[path] = true
			hasSource = true
			c.configurationPaths = append(c.configurationPaths, scenario.Path(path))
		case entry.IsDir(), isHidden, isCompanionFile(entry.Name()):
		case isConfigurationDirectory[filepath.Dir(path)] && !hasDataFileName(entry.Name()):
		default:
			isSource, err := c.readDirectoryEntry(ctx, path)
			hasSource = hasSource || isSource
			return err
		}
		return nil
	})
	if err == nil && !hasSource {
		return source.WrapWithPosition(source.Position{File: root}, errUnknownFormat)
	}
	return err
}

// readDirectoryEntry is readFile, except that a file that is not a source is recorded as skipped.
func (c *clusterImporter) readDirectoryEntry(ctx context.Context, path string) (isSource bool, err error) {
	err = errUnknownFormat
	if info, statErr := os.Stat(path); statErr == nil && info.Mode().IsRegular() {
		err = c.readFile(ctx, path)
	}
	if errors.Is(err, errUnknownFormat) {
		c.skippedFiles = append(c.skippedFiles, path)
		return false, nil
	}
	return true, err
}

func containsConfiguration(directory string) bool {
	return slices.ContainsFunc(configurationMarkers, func(name string) bool {
		_, err := os.Stat(filepath.Join(directory, name))
		return err == nil
	})
}

// isCompanionFile reports whether MapReduce or Spark writes a file called name beside a history, with nothing new in
// it.
func isCompanionFile(name string) bool {
	return strings.HasPrefix(name, sparkStatusPrefix) ||
		strings.HasPrefix(name, "job_") && strings.HasSuffix(name, ".summary")
}

// hasDataFileName reports whether a file in a configuration directory is worth opening. The others include key stores.
func hasDataFileName(name string) bool {
	return slices.ContainsFunc([]string{".log", ".json", ".jhist", "application_"}, func(part string) bool {
		return strings.Contains(name, part)
	})
}

// readFile reads the file name. It detects the format from the content, except for files that belong to another.
func (c *clusterImporter) readFile(ctx context.Context, name string) error {
	if c.deferredFiles.addIfDeferred(name) {
		return nil
	}
	files := source.NewFileSet(ctx) // A set keeps the small files that it has read, so none is shared.
	err := readDecompressed(files, name, func(input *bufio.Reader) error { return c.readContent(files, name, input) })
	if errors.Is(err, restapi.ErrUnknownResponse) { // A log can have a JSON layout.
		err = readDecompressed(files, name, func(input *bufio.Reader) error { return c.log.ReadFile(name, input) })
	}
	if errors.Is(err, rmlog.ErrNotALog) {
		return source.WrapWithPosition(source.Position{File: name}, errUnknownFormat)
	}
	return err
}

// readDecompressed passes the content of the file name to read, after undoing gzip and Spark's codecs.
func readDecompressed(files *source.FileSet, name string, read func(*bufio.Reader) error) error {
	position := source.Position{File: name}
	input, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	compressed := &source.CountingReader{Reader: input}
	decompressed, err := sparklog.NewDecompressor(bufio.NewReader(compressed))
	if err != nil {
		return source.WrapWithPosition(position, err)
	}
	defer func() { _ = decompressed.Close() }()
	return source.WrapWithPosition(position, read(bufio.NewReader(source.LimitExpansion(decompressed, compressed))))
}

func (c *clusterImporter) readContent(files *source.FileSet, name string, input *bufio.Reader) error {
	prefix, err := input.Peek(input.Size())
	isInProgress := strings.HasSuffix(name, sparkInProgressSuffix)
	if err != nil && !errors.Is(err, io.EOF) && !isInProgress {
		return err
	}
	prefix = bytes.TrimSpace(prefix)
	switch {
	case len(prefix) == 0:
		return errUnknownFormat
	case jobhistory.HasHeader(prefix):
		return c.readJobHistory(name, input)
	case sparklog.HasHeader(prefix):
		reader := sparklog.NewReader()
		if err := reader.ReadFile(name, input, isInProgress); err != nil {
			return err
		}
		return c.addSparkApp(name, reader)
	case rmlog.HasSummary(prefix):
		return c.log.ReadFile(name, input)
	case conffile.IsConfiguration(files, name):
		c.configurationPaths = append(c.configurationPaths, scenario.Path(name))
		return nil
	case prefix[0] == '{':
		return c.responses.ReadJSON(name, input)
	case prefix[0] == '<' && !bytes.HasPrefix(prefix, []byte("<log4j:")):
		root, err := hadoopxml.ReadFile(files, name)
		if err != nil {
			return err
		}
		return c.responses.ReadXML(root)
	}
	return c.log.ReadFile(name, input)
}
