// Package rundir records a run, and writes and reads its output directory. A [Recorder] passes each event to the
// summary, the invariant checker and the journal, and measures the emulator's resource usage. A [Directory] reads a
// stored run. A new run replaces the previous one in its directory, but never modifies a file that yarnlab did not
// write.
//
// Of this module, it may import only messages, source and the other packages under internal/results.
package rundir

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
)

// The names of the files in a run directory.
const (
	JournalFile  = "journal"
	MessagesFile = "messages"
	SummaryFile  = "summary.json"
	UsageFile    = "cost.json"
	InputsFile   = "inputs.zip"
	ReportFile   = "report.html"
)

// The names of the exported tables, without the extension "csv" or "parquet".
const (
	AppsTablePrefix       = "report-apps."
	QueuesTablePrefix     = "report-queues."
	ContainersTablePrefix = "report-containers."
)

const (
	// signatureSearchBytes is the length of the prefix of a file that is searched for its signature.
	signatureSearchBytes = 1 << 10

	reportSignature  = `<meta name="generator" content="yarnlab">`
	jsonSignature    = "{\n  \"format\": "
	zipSignature     = "PK"
	parquetSignature = "PAR1"
)

// managedFile is a file that yarnlab writes. An existing file is replaced only if it has the signature.
type managedFile struct {
	name      string
	signature string
}

// managedFiles lists the files that a new run removes. The journal must be first: see listPreviousRun.
var managedFiles = []managedFile{
	{name: JournalFile, signature: journal.Magic},
	{name: MessagesFile, signature: journal.MessageLogMagic},
	{name: InputsFile, signature: zipSignature},
	{name: SummaryFile, signature: jsonSignature},
	{name: UsageFile, signature: jsonSignature},
	{name: ReportFile, signature: reportSignature},
	{name: AppsTablePrefix + "csv", signature: "app,queue,user,state,submit_s,"},
	{name: QueuesTablePrefix + "csv", signature: "time_s,queue,used_mb,"},
	{name: ContainersTablePrefix + "csv", signature: "container,app,queue,node,"},
	{name: ContainersTablePrefix + "parquet", signature: parquetSignature},
	{name: AppsTablePrefix + "parquet", signature: parquetSignature},
	{name: QueuesTablePrefix + "parquet", signature: parquetSignature},
}

// hasSignature reports whether path is a regular file with signature in its first signatureSearchBytes. It also
// accepts an empty file, which a killed process can leave and which contains no data to protect.
func hasSignature(path, signature string) (bool, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	prefix, err := io.ReadAll(io.LimitReader(file, signatureSearchBytes))
	matches := len(prefix) == 0 || bytes.Contains(prefix, []byte(signature))
	return matches, errors.Join(err, file.Close())
}

func newUnmanagedFileError(path string) error {
	return fmt.Errorf("%s is not part of a yarnlab run; move it, or choose another output directory", path)
}

// writeNewFile creates the file name in directory, which must not contain it, and fills it with writeContent.
func writeNewFile(directory, name string, writeContent func(io.Writer) error) error {
	file, err := source.CreateNewFile(filepath.Join(directory, name), 0o666)
	if err != nil {
		return err
	}
	return fillFile(file, writeContent)
}

// replaceFile creates or replaces the file name in directory. If writeContent fails, an existing file is unchanged.
func replaceFile(directory, name string, writeContent func(io.Writer) error) error {
	temporaryName := "." + name + "-" + rand.Text()
	temporaryPath := filepath.Join(directory, temporaryName)
	err := writeNewFile(directory, temporaryName, writeContent)
	if err == nil {
		err = os.Rename(temporaryPath, filepath.Join(directory, name))
	}
	if err != nil {
		_ = os.Remove(temporaryPath) // The file may not exist, and err is the error to report.
	}
	return err
}

// fillFile writes file with writeContent, and closes it.
func fillFile(file *os.File, writeContent func(io.Writer) error) error {
	buffered := bufio.NewWriter(file)
	return errors.Join(writeContent(buffered), buffered.Flush(), file.Close())
}

// WriteJSON encodes value as in the JSON files of a run directory, so that --json prints the same bytes.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
