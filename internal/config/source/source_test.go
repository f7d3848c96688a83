package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestReadTextDecodesByteOrderMarksAndGzip(t *testing.T) {
	const expected = "queue: données\n"
	utf16Text := testutil.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(expected))
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	testutil.Must(w.Write([]byte(utf16Text)))
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	contentByName := map[string]string{
		"plain": expected,
		"bom":   "\ufeff" + expected,
		"utf16": utf16Text,
		"gzip":  compressed.String(),
	}
	for name := range contentByName {
		actual, err := NewInMemoryFileSet(contentByName).ReadText(name)
		if err != nil || string(actual) != expected {
			t.Errorf("ReadText(%q) = %q, %v; expected %q", name, actual, err, expected)
		}
	}

	files := NewInMemoryFileSet(map[string]string{"truncated.gz": compressed.String()[:20]})
	_, err := files.ReadText("truncated.gz")
	if !IsInputError(err) || !strings.Contains(err.Error(), "truncated.gz") {
		t.Errorf("expected an input error that names truncated.gz, actual %v", err)
	}
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestArchiveContainsOnlyFilesThatWereRead(t *testing.T) {
	directory := t.TempDir()
	readPath := filepath.Join(directory, "read")
	unreadPath := filepath.Join(directory, "unread")
	writeFile(t, readPath, []byte("first"))
	writeFile(t, unreadPath, []byte("secret"))
	files := &FileSet{}
	if _, _, err := files.ListDirectory(directory); err != nil {
		t.Fatal(err)
	}
	testutil.Must(files.ReadText(readPath))
	writeFile(t, readPath, []byte("changed"))
	var archive bytes.Buffer
	if err := files.WriteArchive(&archive); err != nil {
		t.Fatal(err)
	}

	archived := testutil.Must(OpenArchive(bytes.NewReader(archive.Bytes()), int64(archive.Len())))
	if text, err := archived.ReadText(readPath); string(text) != "first" {
		t.Errorf("ReadText = %q, %v; expected the content at the first read", text, err)
	}
	expectedEntries := []string{"read", "unread"}
	if actual, _, _ := archived.ListDirectory(directory); !slices.Equal(actual, expectedEntries) {
		t.Errorf("directory entries: expected %v, actual %v", expectedEntries, actual)
	}
	if _, err := archived.ReadText(unreadPath); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("file that is not in the archive: expected fs.ErrNotExist, actual %v", err)
	}
}

func TestWriteArchiveRejectsModifiedLargeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	writeFile(t, path, make([]byte, maxCachedFileBytes+1))
	files := &FileSet{}
	testutil.Must(files.ReadText(path))
	writeFile(t, path, make([]byte, maxCachedFileBytes+2))
	if err := files.WriteArchive(&bytes.Buffer{}); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("expected an error that the file has changed, actual %v", err)
	}
}

func TestErrorEscapesControlCharacters(t *testing.T) {
	const expected = `f:2: no queue a\x1b[2J\n`
	actual := Errorf(Position{File: "f", Line: 2}, "no queue %s", "a\x1b[2J\n").Error()
	if actual != expected {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
