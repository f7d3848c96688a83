package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// maxCachedFileBytes is the size up to which a file's content is cached in memory when it is first read.
const maxCachedFileBytes = 4 << 20

// FileSet reads input files and records each file and directory listing that it has read, so that WriteArchive can
// copy them. The zero value reads from the disk. A FileSet is safe for concurrent use.
//
// A file that cannot be opened yields an *Error without a position, so that the caller can use WrapWithPosition to
// add the position of the reference to that file.
type FileSet struct {
	mutex       sync.Mutex
	isDetached  bool                // The set is a self-contained copy and never accesses the disk.
	files       map[string]openFunc // By normalized name.
	directories map[string][]string // Sorted entry names, by normalized name.
	redactors   map[string]Redactor // By normalized name.
	ctx         context.Context     // Nil if reads cannot be canceled.
}

// NewFileSet returns a FileSet that reads from the disk, and whose readers fail with the error of ctx once it is done.
func NewFileSet(ctx context.Context) *FileSet { return &FileSet{ctx: ctx} }

// openFunc opens a new reader of a file's raw bytes.
type openFunc func() (io.ReadCloser, error)

// NewInMemoryFileSet returns a FileSet that contains only the files in contentByName and never accesses the disk.
func NewInMemoryFileSet(contentByName map[string]string) *FileSet {
	files := &FileSet{isDetached: true}
	for name, content := range contentByName {
		files.AddFile(name, []byte(content))
	}
	return files
}

// ResolvePath resolves path against the directory of referencingFile. An absolute path is returned unchanged.
func ResolvePath(referencingFile, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(referencingFile), path)
}

func normalizeName(name string) string { return filepath.ToSlash(filepath.Clean(name)) }

// AddFile sets the content of the file name, overriding any file of that name on the disk.
func (f *FileSet) AddFile(name string, content []byte) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.registerFile(name, newMemoryOpener(content))
}

func (f *FileSet) registerFile(name string, open openFunc) {
	if f.files == nil {
		f.files = map[string]openFunc{}
	}
	f.files[normalizeName(name)] = open
}

func newMemoryOpener(content []byte) openFunc {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
}

// Open returns a streaming reader of the file's text. The text is decompressed if the file is gzipped, and converted
// to UTF-8 if it starts with a byte order mark. If the file does not exist, the error wraps fs.ErrNotExist.
func (f *FileSet) Open(name string) (io.ReadCloser, error) {
	raw, err := f.openRaw(name)
	if err != nil {
		return nil, newReadError(name, err)
	}
	decoded, err := newTextReader(raw)
	if err != nil {
		_ = raw.Close()
		return nil, newReadError(name, err)
	}
	text := struct {
		io.Reader
		io.Closer
	}{Reader: decoded, Closer: raw}
	return NewCancelableReader(f.resolveContext(), text), nil
}

func newReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Errorf(Position{}, "cannot read %s: %w", name, err)
}

func (f *FileSet) openRaw(name string) (io.ReadCloser, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if open, ok := f.files[normalizeName(name)]; ok {
		return open()
	}
	if f.isDetached {
		return nil, fmt.Errorf("%w in the input archive", fs.ErrNotExist)
	}
	open, err := f.newDiskOpener(name)
	if err != nil {
		return nil, err
	}
	f.registerFile(name, open)
	return open()
}

// newDiskOpener caches a pipe, or a file of up to maxCachedFileBytes. A larger file is reopened for each
// read, which fails if its size or modification time has changed.
func (f *FileSet) newDiskOpener(name string) (openFunc, error) {
	initial, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case initial.IsDir():
		return nil, errors.New("it is a directory")
	case initial.Mode()&fs.ModeDevice != 0:
		return nil, errors.New("it is a device")
	case initial.Size() <= maxCachedFileBytes:
		return cacheFile(f.resolveContext(), name)
	}
	return func() (io.ReadCloser, error) {
		current, err := os.Stat(name)
		if err == nil && (current.Size() != initial.Size() || !current.ModTime().Equal(initial.ModTime())) {
			return nil, errors.New("the file has changed since it was first read")
		}
		return os.Open(name)
	}, nil
}

func (f *FileSet) resolveContext() context.Context {
	if f.ctx == nil {
		return context.Background()
	}
	return f.ctx
}

// ListDirectory returns the sorted entry names of the directory name. isDirectory is false if name is not
// a directory or does not exist.
func (f *FileSet) ListDirectory(name string) (entryNames []string, isDirectory bool, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if cached, ok := f.directories[normalizeName(name)]; ok || f.isDetached {
		return slices.Clone(cached), ok, nil
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return nil, false, nil // The caller treats name as a file, and Open reports the error.
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return nil, false, newReadError(name, err)
	}
	for _, entry := range entries {
		entryNames = append(entryNames, entry.Name())
	}
	if f.directories == nil {
		f.directories = map[string][]string{}
	}
	f.directories[normalizeName(name)] = entryNames
	return slices.Clone(entryNames), true, nil
}

// Clone returns a copy of the set. Files that are added to one of the two afterwards do not affect the other.
func (f *FileSet) Clone() *FileSet {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return &FileSet{
		isDetached:  f.isDetached,
		files:       maps.Clone(f.files),
		directories: maps.Clone(f.directories),
		redactors:   maps.Clone(f.redactors),
		ctx:         f.ctx,
	}
}
