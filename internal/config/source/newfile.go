package source

import (
	"errors"
	"io/fs"
	"os"
)

// CreateNewFile creates path and opens it for writing. It never overwrites a file: if path exists, the error wraps
// [fs.ErrExist].
func CreateNewFile(path string, permissions fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
}

// WriteNewFile creates path with [CreateNewFile] and writes content to it.
func WriteNewFile(path string, content []byte, permissions fs.FileMode) error {
	file, err := CreateNewFile(path, permissions)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
