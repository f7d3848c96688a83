package launcher

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// ResourceType selects how a resource is localized; Hadoop's LocalResourceType.
type ResourceType uint8

// The resource types.
const (
	TypeFile    ResourceType = iota // The file is copied.
	TypeArchive                     // The zip, jar or tar file is unpacked into a directory.
	TypePattern                     // As TypeArchive, and the directory also has the archive itself.
)

// Resource is a local file that a container needs.
type Resource struct {
	Path string
	Type ResourceType
	// TimestampMs is the file's expected modification time in Unix milliseconds.
	TimestampMs int64
}

// ownerOnly is the mode of everything that is localized. As in Hadoop, all files are executable.
const ownerOnly = 0o700

// Localizer copies or unpacks each resource once, and links it into working directories. Every write goes through an
// [os.Root], so no name or symbolic link can lead it out of its directory. It is safe for concurrent use.
type Localizer struct {
	cacheDirectory string
	entries        sync.Map // From Resource to a func() (path string, err error) that localizes it once.
}

// NewLocalizer returns a localizer that keeps its copies in cacheDirectory.
func NewLocalizer(cacheDirectory string) *Localizer {
	return &Localizer{cacheDirectory: cacheDirectory}
}

// linkResource makes resource available as name, which may have several elements, in workingDirectory.
func (l *Localizer) linkResource(workingDirectory *os.Root, name string, resource Resource) error {
	if !filepath.IsLocal(name) {
		return errors.New("the name is not within the container's directory")
	}
	copyOnce := sync.OnceValues(func() (string, error) { return l.copyToCache(resource) })
	entry, _ := l.entries.LoadOrStore(resource, copyOnce)
	path, err := entry.(func() (string, error))()
	if err != nil {
		l.entries.Delete(resource)
		return err
	}
	return createLink(workingDirectory, name, path, workingDirectory.Symlink)
}

func (l *Localizer) copyToCache(resource Resource) (path string, err error) {
	info, err := os.Stat(resource.Path)
	if err != nil {
		return "", err
	}
	// Some JVMs truncate modification times to seconds.
	if expected := time.UnixMilli(resource.TimestampMs); info.ModTime().Unix() != expected.Unix() {
		return "", fmt.Errorf("%s changed on the source file system: expected the timestamp %d, was %d",
			resource.Path, resource.TimestampMs, info.ModTime().UnixMilli())
	}
	if err := os.MkdirAll(l.cacheDirectory, ownerOnly); err != nil {
		return "", err
	}
	directory, err := os.MkdirTemp(l.cacheDirectory, "")
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(directory)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := filepath.Base(resource.Path)
	path = filepath.Join(directory, name)
	unpack := selectUnpacker(name)
	switch {
	case info.IsDir():
		return path, os.CopyFS(path, os.DirFS(resource.Path))
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", resource.Path)
	}
	source, err := os.Open(resource.Path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	content := io.NewSectionReader(source, 0, info.Size())
	if resource.Type == TypeFile || unpack == nil { // Hadoop, too, copies an archive of an unknown format.
		return path, writeFile(root, name, source)
	}
	err = unpack(root, content)
	if err == nil && resource.Type == TypePattern {
		err = writeFile(root, name, source)
	}
	return directory, err
}

// selectUnpacker returns the function for the extension of name, or nil.
func selectUnpacker(name string) func(*os.Root, *io.SectionReader) error {
	name = strings.ToLower(name)
	switch {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		return unpackZip
	case strings.HasSuffix(name, ".tar"):
		return func(root *os.Root, content *io.SectionReader) error { return unpackTar(root, content) }
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return unpackCompressedTar
	}
	return nil
}

func unpackZip(root *os.Root, content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		if err := unpackZipEntry(root, entry); err != nil {
			return err
		}
	}
	return nil
}

func unpackZipEntry(root *os.Root, entry *zip.File) error {
	if entry.FileInfo().IsDir() {
		return root.MkdirAll(filepath.Clean(entry.Name), ownerOnly)
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return writeFile(root, entry.Name, content)
}

func unpackCompressedTar(root *os.Root, content *io.SectionReader) error {
	decompressed, err := gzip.NewReader(content)
	if err != nil {
		return err
	}
	return unpackTar(root, decompressed)
}

func unpackTar(root *os.Root, content io.Reader) error {
	archive := tar.NewReader(content)
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch entry.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(filepath.Clean(entry.Name), ownerOnly)
		case tar.TypeReg:
			err = writeFile(root, entry.Name, archive)
		case tar.TypeSymlink:
			err = createLink(root, entry.Name, entry.Linkname, root.Symlink)
		case tar.TypeLink:
			err = createLink(root, entry.Name, entry.Linkname, root.Link)
		case tar.TypeXGlobalHeader:
		default:
			err = fmt.Errorf("the archive entry %q is not a file, a directory or a link", entry.Name)
		}
		if err != nil {
			return err
		}
	}
}

func createLink(root *os.Root, name, target string, link func(target, name string) error) error {
	if err := root.MkdirAll(filepath.Dir(name), ownerOnly); err != nil {
		return err
	}
	return link(target, name)
}

func writeFile(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(name), ownerOnly); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fs.FileMode(ownerOnly))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
