package source

import "io"

// RedactedValue replaces each value that is not stored or sent.
const RedactedValue = "(redacted)"

// AllowList selects the parts of a Hadoop configuration that may be stored or sent to another process.
type AllowList interface {
	// AllowsProperty reports whether the property key may keep value.
	AllowsProperty(key, value string) bool
	// AllowsElement reports whether the element name of the Fair Scheduler's allocation file may keep its text.
	AllowsElement(name string) bool
}

// Redactor writes a copy of a file to w that has only what yarnlab reads, each part on its original line.
type Redactor func(w io.Writer, allowList AllowList) error

// SetRedactor registers redactor for the file name. The parser of every format that can hold a secret must call it.
func (f *FileSet) SetRedactor(name string, redactor Redactor) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.redactors == nil {
		f.redactors = map[string]Redactor{}
	}
	f.redactors[normalizeName(name)] = redactor
}

// RedactFiles returns a copy of the set in which a file that has a Redactor is replaced by that function's output. The
// output is streamed whenever the file is read.
func (f *FileSet) RedactFiles(allowList AllowList) *FileSet {
	redacted := f.Clone()
	for name, redactor := range redacted.redactors {
		if redacted.files[name] == nil {
			continue // The file does not exist.
		}
		redacted.registerFile(name, func() (io.ReadCloser, error) {
			reader, writer := io.Pipe()
			go func() { writer.CloseWithError(redactor(writer, allowList)) }()
			return reader, nil
		})
	}
	redacted.redactors = nil
	return redacted
}
