package comparison

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/results"
)

const tunePageFile = "tune.html"

// formatChecksumLine returns the last line of each HTML and XML file that this package writes. A valid checksum shows
// that yarnlab wrote the file and that nobody has edited it since, so it is safe to overwrite.
func formatChecksumLine(content []byte) []byte {
	return fmt.Appendf(nil, "<!-- Written by yarnlab: %.8x -->\n", sha256.Sum256(content))
}

func hasValidChecksum(file []byte) bool {
	contentLength := len(file) - len(formatChecksumLine(nil))
	return contentLength >= 0 && bytes.Equal(file[contentLength:], formatChecksumLine(file[:contentLength]))
}

// checkOutputFile returns an error if the HTML, SVG or XML file at path exists and must not be overwritten.
func checkOutputFile(path string) error { return checkReplaceable(path, hasValidChecksum) }

// checkReplaceable returns an error if the file at path exists and isOwnFile is false for its content.
func checkReplaceable(path string, isOwnFile func([]byte) bool) error {
	existing, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !isOwnFile(existing) {
		return fmt.Errorf("%s exists and is not an unedited yarnlab output; move it or choose another path", path)
	}
	return nil
}

// CheckOutputDirectory calls checkOutputFile for each file that [WriteTuningFiles] may write in directory.
func CheckOutputDirectory(directory string) error {
	for _, name := range listTuneFiles() {
		if err := checkOutputFile(filepath.Join(directory, name)); err != nil {
			return err
		}
	}
	return nil
}

func listTuneFiles() []string {
	return append(hadoop.ListPropertyFiles(), hadoop.AllocationFile, tunePageFile)
}

func writeFileWithChecksum(path string, content []byte) error {
	if err := checkOutputFile(path); err != nil {
		return err
	}
	return writeFile(path, append(content, formatChecksumLine(content)...))
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// OutputFiles holds the paths of the files that compare writes. An empty path is omitted.
type OutputFiles struct {
	PagePath   string   // An HTML page.
	PlotPath   string   // An SVG image.
	TablePaths []string // Tables with one row per run, in the format of their extension.
}

// CheckPaths returns an error if one of the files must not be overwritten. Call it before a long experiment, which
// would otherwise fail only at its end.
func (o *OutputFiles) CheckPaths() error {
	isUsed := map[string]bool{}
	for _, path := range append([]string{o.PagePath, o.PlotPath}, o.TablePaths...) {
		if path != "" && isUsed[filepath.Clean(path)] {
			return fmt.Errorf("%s is the path of two output files; give each its own", path)
		}
		isUsed[filepath.Clean(path)] = true
	}
	err := cmp.Or(checkOutputFile(o.PagePath), checkOutputFile(o.PlotPath))
	for _, path := range o.TablePaths {
		_, tableErr := checkRunTable(path)
		err = cmp.Or(err, tableErr)
	}
	return err
}

// WriteFiles writes comparison to each of the files.
func (o *OutputFiles) WriteFiles(comparison *results.Comparison) error {
	var errs []error
	if o.PagePath != "" {
		errs = append(errs, writePage(comparison, o.PagePath))
	}
	if o.PlotPath != "" {
		errs = append(errs, writeFileWithChecksum(o.PlotPath, renderChart(comparison)))
	}
	for _, path := range o.TablePaths {
		errs = append(errs, writeRunTable(comparison, path))
	}
	return errors.Join(errs...)
}

func writePage(comparison *results.Comparison, path string) error {
	page, err := renderPage(comparison, nil)
	if err != nil {
		return err
	}
	return writeFileWithChecksum(path, page)
}

// WriteTuningFiles writes tuning.XMLFiles and tune.html to directory. It removes the other XML files of an earlier
// search, because they would otherwise be applied together with the new ones.
func WriteTuningFiles(tuning *results.TuningResult, directory string) error {
	page, err := renderPage(tuning.Comparison, tuning)
	if err := errors.Join(err, CheckOutputDirectory(directory)); err != nil {
		return err
	}
	for _, name := range listTuneFiles() {
		path := filepath.Join(directory, name)
		if content, ok := tuning.XMLFiles[name]; ok {
			if err := writeFileWithChecksum(path, []byte(content)); err != nil {
				return err
			}
		} else if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return writeFileWithChecksum(filepath.Join(directory, tunePageFile), page)
}
