package hadoopxml

import (
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// maxIncludeCount limits the number of direct and transitive includes of one file.
const maxIncludeCount = 1000

// includeResolver reads one file and resolves its XInclude elements recursively.
type includeResolver struct {
	files          *source.FileSet
	includeStack   []string // The files that are being read, outermost first, for cycle detection.
	includeCount   int
	remainingBytes int // Of MaxFileBytes, for the file and its includes together.
}

func (r *includeResolver) readFile(name string) (*Element, error) {
	// The file is parsed again for the redacted copy, which must keep its <include> elements.
	RegisterRedactor(r.files, name, func() (*Element, error) {
		root, _, err := parseFile(r.files, name)
		return root, err
	})
	root, byteCount, err := parseFile(r.files, name)
	if err != nil {
		return nil, err
	}
	r.remainingBytes -= byteCount
	if r.remainingBytes < 0 {
		return nil, source.Errorf(source.Position{File: name},
			"the included files exceed the limit of %d MiB in total", MaxFileBytes>>20)
	}
	r.includeStack = append(r.includeStack, filepath.Clean(name))
	defer func() { r.includeStack = r.includeStack[:len(r.includeStack)-1] }()
	return root, r.expandIncludes(root)
}

// parseFile returns the root element of the file name, without resolving includes, and the length of its text.
func parseFile(files *source.FileSet, name string) (root *Element, byteCount int, err error) {
	text, err := files.ReadLimitedText(name, MaxFileBytes)
	if err != nil {
		return nil, 0, err
	}
	root, err = parseDocument(name, text)
	return root, len(text), err
}

// expandIncludes replaces each <include> element below parent with the included content.
func (r *includeResolver) expandIncludes(parent *Element) error {
	var children []*Element
	for _, child := range parent.Children {
		if child.Name != "include" {
			if err := r.expandIncludes(child); err != nil {
				return err
			}
			children = append(children, child)
			continue
		}
		included, err := r.readInclude(child)
		if err != nil {
			return err
		}
		children = append(children, included...)
	}
	parent.Children = children
	return nil
}

// readInclude returns the root element of the file that include refers to, or the children of its <fallback> if that
// file does not exist.
func (r *includeResolver) readInclude(include *Element) ([]*Element, error) {
	name, err := r.resolveHref(include)
	if err != nil {
		return nil, err
	}
	root, err := r.readFile(name)
	if fallback := include.FindChild("fallback"); fallback != nil && errors.Is(err, fs.ErrNotExist) {
		err = r.expandIncludes(fallback)
		return fallback.Children, err
	}
	return []*Element{root}, source.WrapWithPosition(include.Position, err)
}

// resolveHref returns the local path that include refers to. It rejects remote URLs and cycles, and enforces
// maxIncludeCount.
func (r *includeResolver) resolveHref(include *Element) (string, error) {
	href := include.Attributes["href"]
	// A single-character scheme is a Windows drive.
	if parsedURL, err := url.Parse(href); err == nil && len(parsedURL.Scheme) > 1 {
		if parsedURL.Scheme != "file" || parsedURL.Host != "" {
			return "", source.Errorf(include.Position,
				"cannot include %s: only local files are supported; save it in this directory and include it by name",
				href)
		}
		href = parsedURL.Path + parsedURL.Opaque
	}
	name := filepath.Clean(source.ResolvePath(include.Position.File, href))
	r.includeCount++
	switch {
	case href == "":
		return "", source.Errorf(include.Position, "<include> has no href attribute")
	case slices.Contains(r.includeStack, name):
		return "", source.Errorf(include.Position, "%s includes itself", name)
	case r.includeCount > maxIncludeCount:
		return "", source.Errorf(include.Position, "more than %d files are included", maxIncludeCount)
	}
	return name, nil
}
