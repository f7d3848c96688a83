package scenario

import (
	"bytes"
	_ "embed" // For starterTemplate.
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	// DefaultFileName is the name of a scenario file that yarnlab writes into a directory.
	DefaultFileName = "scenario.yaml"
	// SchemaFileName is the name of the JSON Schema file that yarnlab writes next to a scenario file.
	SchemaFileName = "scenario.schema.json"

	// Permissions before the umask is applied.
	directoryPermissions = 0o777
	filePermissions      = 0o666
)

//go:embed starter.yaml
var starterTemplate []byte

// WriteTemplate writes the commented scenario of `yarnlab init` and returns its path. If path is a directory or ends
// with a path separator, it writes DefaultFileName in that directory.
func WriteTemplate(path string) (string, error) {
	info, err := os.Stat(path)
	isDirectory := err == nil && info.IsDir()
	hasTrailingSeparator := path != "" && os.IsPathSeparator(path[len(path)-1])
	if isDirectory || hasTrailingSeparator {
		path = filepath.Join(path, DefaultFileName)
	}
	// The example commands in the template refer to the file by name.
	text := bytes.ReplaceAll(starterTemplate, []byte(DefaultFileName), []byte(filepath.Base(path)))
	return path, CreateFile(path, text)
}

// CreateFile writes text to the new scenario file path, and fails if that file exists. It also writes the JSON Schema
// to the same directory, unless that already has one.
func CreateFile(path string, text []byte) error {
	directory := filepath.Dir(path)
	if err := os.MkdirAll(directory, directoryPermissions); err != nil {
		return err
	}
	err := source.WriteNewFile(path, text, filePermissions)
	if errors.Is(err, fs.ErrExist) {
		return source.Errorf(source.Position{File: path}, "already exists; remove it, or specify another path")
	}
	if err != nil {
		return err
	}
	err = source.WriteNewFile(filepath.Join(directory, SchemaFileName), GenerateJSONSchema(), filePermissions)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
