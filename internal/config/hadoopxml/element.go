// Package hadoopxml reads and writes Hadoop's XML files: a <configuration> file as Properties, and any other file,
// such as the Fair Scheduler's allocation file, as a tree of elements. It resolves XInclude for local files only,
// makes no network request, and does not expand entities.
//
// Of yarnlab's packages it imports only internal/config/source.
package hadoopxml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Limits on one configuration file, far above the size of a hierarchy of 10,000 queues.
const (
	MaxFileBytes    = 64 << 20
	MaxElementCount = 1_000_000
	MaxNestingDepth = 200
	// maxTokenBytes limits one tag, text or comment.
	maxTokenBytes = 4 << 20
)

// Element is an XML element. Element and attribute names are local names, without a namespace.
type Element struct {
	Name       string
	Attributes map[string]string
	Text       string // The character data directly inside the element, including surrounding whitespace.
	Children   []*Element
	Position   source.Position
}

// FindChild returns the child element with the given name, or nil. If there are several it returns the last, which is
// the one that Hadoop uses.
func (e *Element) FindChild(name string) *Element {
	for _, child := range slices.Backward(e.Children) {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// ReadFile returns the root element of the file name, with each XInclude element replaced by the included content.
func ReadFile(files *source.FileSet, name string) (*Element, error) {
	resolver := &includeResolver{files: files, remainingBytes: MaxFileBytes}
	return resolver.readFile(name)
}

// ParseText is like ReadFile for text in memory, which cannot include other files. name is used in positions.
func ParseText(name string, text []byte) (*Element, error) {
	return ReadFile(source.NewInMemoryFileSet(map[string]string{name: string(text)}), name)
}

// openElement is an element whose end tag has not been read yet.
type openElement struct {
	*Element
	characterData []byte
}

// parseDocument returns the root element of text, without resolving includes.
func parseDocument(fileName string, text []byte) (*Element, error) {
	limiter := source.NewRecordLimiter(bytes.NewReader(text), maxTokenBytes)
	decoder := xml.NewDecoder(limiter)
	decoder.CharsetReader = newCharsetReader
	document := &Element{}
	stack := []openElement{{Element: document}}
	elementCount := 0
	for {
		line, _ := decoder.InputPos()
		position := source.Position{File: fileName, Line: line}
		remainingText := text[min(decoder.InputOffset(), int64(len(text))):]
		limiter.StartRecord()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return findRootElement(fileName, document)
		}
		if err != nil {
			consumedText := text[:min(decoder.InputOffset(), int64(len(text)))]
			return nil, cmp.Or(findUnclosedMarkup(position, remainingText), newSyntaxError(position, consumedText, err))
		}
		current := &stack[len(stack)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(stack) > MaxNestingDepth {
				return nil, source.Errorf(position, "elements are nested more than %d levels deep", MaxNestingDepth)
			}
			elementCount += 1 + len(token.Attr)
			if elementCount > MaxElementCount {
				return nil, source.Errorf(position,
					"the file has more than %d elements and attributes", MaxElementCount)
			}
			element := newElement(token, position)
			current.Children = append(current.Children, element)
			stack = append(stack, openElement{Element: element})
		case xml.EndElement:
			current.Text = string(current.characterData)
			stack = stack[:len(stack)-1]
		case xml.CharData:
			if len(stack) == 1 && len(bytes.TrimSpace(token)) > 0 {
				return nil, source.Errorf(position, "not XML: text outside the root element")
			}
			current.characterData = append(current.characterData, token...)
		}
	}
}

func newElement(startTag xml.StartElement, position source.Position) *Element {
	element := &Element{Name: startTag.Name.Local, Position: position}
	if len(startTag.Attr) > 0 {
		element.Attributes = make(map[string]string, len(startTag.Attr))
	}
	for _, attribute := range startTag.Attr {
		element.Attributes[attribute.Name.Local] = attribute.Value
	}
	return element
}

// findRootElement returns the only child of document, or an error if it does not have exactly one.
func findRootElement(fileName string, document *Element) (*Element, error) {
	roots := document.Children
	switch len(roots) {
	case 0:
		return nil, source.Errorf(source.Position{File: fileName}, "the file contains no XML element")
	case 1:
		return roots[0], nil
	default:
		return nil, source.Errorf(roots[1].Position,
			"invalid XML: <%s> follows the end of the root element <%s>; move it inside", roots[1].Name, roots[0].Name)
	}
}

// findUnclosedMarkup returns an error if text, which is at position, starts a declaration, a comment or a CDATA section
// that never ends. encoding/xml would report that at the end of the file.
func findUnclosedMarkup(position source.Position, text []byte) error {
	for start, end := range map[string]string{"<?": "?>", "<!--": "-->", "<![CDATA[": "]]>"} {
		if bytes.HasPrefix(text, []byte(start)) && !bytes.Contains(text, []byte(end)) {
			return source.Errorf(position, "invalid XML: the %s on this line lacks its closing %s", start, end)
		}
	}
	return nil
}

// newSyntaxError converts err, which the decoder returned after it had read consumedText.
func newSyntaxError(position source.Position, consumedText []byte, err error) error {
	message := err.Error()
	if syntaxErr, ok := errors.AsType[*xml.SyntaxError](err); ok {
		position.Line = syntaxErr.Line
		message = syntaxErr.Msg
	}
	if bytes.LastIndexByte(consumedText, '&') > bytes.LastIndexAny(consumedText, "<>\n") {
		message += " (yarnlab does not expand entities; write & as &amp;)"
	}
	return source.Errorf(position, "invalid XML: %s", message)
}

// newCharsetReader converts input to UTF-8 from charset, the encoding in the XML declaration.
func newCharsetReader(charset string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(charset), "utf") {
		return input, nil // source.FileSet has already converted it, according to its byte order mark.
	}
	encoding, err := ianaindex.IANA.Encoding(charset)
	if err != nil || encoding == nil {
		return nil, errors.New("unknown encoding; save the file as UTF-8")
	}
	return encoding.NewDecoder().Reader(input), nil
}
