package rundir

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// Directory is a stored run. All errors of its methods are of type [source.Error].
type Directory struct {
	journal.Header
	Path string
	ctx  context.Context
}

// Open reads the journal header of the run directory at path. The run may still be in progress.
func Open(path string) (*Directory, error) { return OpenContext(context.Background(), path) }

// OpenContext is like [Open], but reading the directory's events or messages fails once ctx is done.
func OpenContext(ctx context.Context, path string) (*Directory, error) {
	directory := &Directory{Path: path, ctx: ctx}
	err := directory.readJournal(func(reader *journal.Reader) error {
		directory.Header = reader.Header
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, source.Errorf(source.Position{File: path},
			"not a run directory: no journal file; create one with `yarnlab sim --out` or `yarnlab run --out`")
	}
	if err != nil {
		return nil, err
	}
	return directory, nil
}

// ReadEvents reads the journal from its start, as [journal.Reader.ReadEvents] does. The error wraps
// [journal.ErrTruncated] if the journal is valid but has no end marker.
func (d *Directory) ReadEvents(handleEvent func(*messages.Event)) error {
	return d.readJournal(func(reader *journal.Reader) error { return reader.ReadEvents(handleEvent) })
}

// readJournal opens the journal, calls consume with its reader, and closes it.
func (d *Directory) readJournal(consume func(*journal.Reader) error) error {
	position := source.Position{File: filepath.Join(d.Path, JournalFile)}
	file, err := os.Open(position.File)
	if err != nil {
		return source.WrapWithPosition(position, errors.Unwrap(err)) // Unwrap avoids repeating the path.
	}
	reader, err := journal.NewReader(source.NewCancelableReader(d.ctx, file))
	if err == nil {
		err = consume(reader)
	}
	return source.WrapWithPosition(position, errors.Join(err, file.Close()))
}

// ReadInputs returns the content of [InputsFile], the archive of the files that the run read.
func (d *Directory) ReadInputs() (*bytes.Reader, error) {
	position := source.Position{File: filepath.Join(d.Path, InputsFile)}
	archive, err := os.ReadFile(position.File)
	if err != nil {
		return nil, source.WrapWithPosition(position, errors.Unwrap(err))
	}
	return bytes.NewReader(archive), nil
}

// ReplaceFile writes the file name, which must be [ReportFile] or an exported table, and returns its path. It fails if
// the directory has a file of that name that yarnlab did not write.
func (d *Directory) ReplaceFile(name string, writeContent func(io.Writer) error) (path string, err error) {
	path = filepath.Join(d.Path, name)
	index := slices.IndexFunc(managedFiles, func(file managedFile) bool { return file.name == name })
	isManaged, err := hasSignature(path, managedFiles[index].signature)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case isManaged:
	case err == nil:
		err = errors.New("cannot overwrite a file that yarnlab did not write; move it")
	}
	if err == nil {
		err = replaceFile(d.Path, name, writeContent)
	}
	return path, source.WrapWithPosition(source.Position{File: path}, err)
}
