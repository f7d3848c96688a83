package scenario

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// archiveHeaderFileName is the name of the archiveHeader in the archive. It cannot collide with a user's file.
const archiveHeaderFileName = "<yarnlab>/request.json"

// archiveHeader specifies how to load the scenario from the archived files. Its JSON keys, and those of Request, are
// part of the stored format.
type archiveHeader struct {
	FormatVersion int     `json:"format"`
	Request       Request `json:"request"`
	// DocumentYAML replaces the file Request.Path if the document was supplied by code.
	DocumentYAML string `json:"document,omitempty"`
}

// WriteArchive writes the request and a copy of every input file to w, as a zip archive. Both are redacted.
func (s *Scenario) WriteArchive(w io.Writer) error {
	inputRedactor := s.newRedactor()
	header := archiveHeader{FormatVersion: FormatVersion, Request: inputRedactor.redactRequest(s.Request)}
	if s.isGenerated {
		documentYAML, err := inputRedactor.redactDocument(s.baseDocument).EncodeYAML()
		if err != nil {
			return err
		}
		header.DocumentYAML = string(documentYAML)
	}
	headerJSON, err := json.MarshalIndent(header, "", "  ")
	if err != nil {
		return err
	}
	files := s.inputs.files.RedactFiles(inputRedactor.allowList)
	files.AddFile(archiveHeaderFileName, headerJSON)
	return files.WriteArchive(w)
}

// LoadArchive loads a scenario from the output of WriteArchive, without accessing the disk. An archive cannot hold
// code, so kinds replaces Request.Kinds.
func LoadArchive(archive []byte, kinds map[string]am.Kind) (*Scenario, error) {
	files, err := source.OpenArchive(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	headerJSON, err := files.ReadText(archiveHeaderFileName)
	if err != nil {
		return nil, err
	}
	var header archiveHeader
	if err := json.Unmarshal(headerJSON, &header); err != nil || header.FormatVersion > FormatVersion {
		return nil, source.Errorf(source.Position{},
			"the scenario in the input archive is corrupt, or was written by a later release of yarnlab")
	}
	header.Request.Kinds = kinds
	if header.DocumentYAML == "" {
		return LoadFromFiles(files, header.Request)
	}
	// The paths in the stored document are already resolved, so there is no base path.
	document, err := parseDocument(header.Request.Path, "", []byte(header.DocumentYAML))
	if err != nil {
		return nil, err
	}
	inputs := &inputCache{files: files}
	return buildScenario(Scenario{Request: header.Request, inputs: inputs, baseDocument: document, isGenerated: true})
}
