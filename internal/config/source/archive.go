package source

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/klauspost/compress/zip"
)

const (
	archiveFormatVersion = 1
	manifestFileName     = "manifest.json"
)

// manifest is the index of an input archive. Its JSON keys are part of the stored format.
//
// Original file names may be absolute or contain "..", so they are never used as zip entry names.
type manifest struct {
	FormatVersion int                 `json:"format"`
	EntryNames    map[string]string   `json:"files"` // Zip entry names, by original file name.
	Directories   map[string][]string `json:"folders,omitempty"`
}

// WriteArchive writes all files and directory listings that have been read to w, as a zip archive. The output is
// deterministic: equal sets produce identical bytes.
func (f *FileSet) WriteArchive(w io.Writer) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	archive := zip.NewWriter(w)
	index := manifest{FormatVersion: archiveFormatVersion, EntryNames: map[string]string{}, Directories: f.directories}
	for i, name := range slices.Sorted(maps.Keys(f.files)) {
		entryName := fmt.Sprintf("%d-%s", i+1, path.Base(name))
		index.EntryNames[name] = entryName
		if err := writeArchiveEntry(archive, entryName, f.files[name]); err != nil {
			return fmt.Errorf("archiving %s: %w", name, err)
		}
	}
	manifestJSON, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	if err := writeArchiveEntry(archive, manifestFileName, newMemoryOpener(manifestJSON)); err != nil {
		return err
	}
	return archive.Close()
}

func writeArchiveEntry(archive *zip.Writer, entryName string, open openFunc) error {
	reader, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	w, err := archive.Create(entryName)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, reader)
	return err
}

// OpenArchive opens an archive of size bytes that WriteArchive wrote. The returned set has the same files under their
// original names and never accesses the disk. It reads lazily, so reader must stay valid while the set is in use.
func OpenArchive(reader io.ReaderAt, size int64) (*FileSet, error) {
	archive, err := zip.NewReader(reader, size)
	if err != nil {
		return nil, newCorruptArchiveError(err)
	}
	manifestJSON, err := fs.ReadFile(archive, manifestFileName)
	if err != nil {
		return nil, newCorruptArchiveError(err)
	}
	var index manifest
	if err := json.Unmarshal(manifestJSON, &index); err != nil {
		return nil, newCorruptArchiveError(err)
	}
	if index.FormatVersion > archiveFormatVersion {
		return nil, Errorf(Position{},
			"the input archive has format %d, but this release supports formats up to %d; upgrade yarnlab",
			index.FormatVersion, archiveFormatVersion)
	}
	files := &FileSet{isDetached: true, directories: index.Directories}
	for name, entryName := range index.EntryNames {
		files.registerFile(name, func() (io.ReadCloser, error) { return archive.Open(entryName) })
	}
	return files, nil
}

func newCorruptArchiveError(err error) error {
	return Errorf(Position{}, "the input archive is corrupt: %w", err)
}
