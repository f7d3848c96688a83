package rundir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ConnectionInfoFile is the file from which external ApplicationMasters read the NATS connection settings. It exists
// only while the run is in progress.
const ConnectionInfoFile = "nats.json"

const connectionInfoSignature = `"subject": "yarnlab.`

// WriteConnectionInfo atomically writes connectionInfo as JSON to [ConnectionInfoFile] in directory. The file contains
// a token, so only its owner can read it. removeFile deletes it, and is never nil.
func WriteConnectionInfo(directory string, connectionInfo any) (removeFile func(), err error) {
	path := filepath.Join(directory, ConnectionInfoFile)
	noOp := func() {}
	if isManaged, err := hasSignature(path, connectionInfoSignature); !isManaged && !errors.Is(err, fs.ErrNotExist) {
		return noOp, newUnmanagedFileError(path)
	}
	temporaryFile, err := os.CreateTemp(directory, "."+ConnectionInfoFile)
	if err != nil {
		return noOp, err
	}
	err = errors.Join(WriteJSON(temporaryFile, connectionInfo), temporaryFile.Close())
	if err == nil {
		err = os.Rename(temporaryFile.Name(), path)
	}
	if err != nil {
		return noOp, errors.Join(err, os.Remove(temporaryFile.Name()))
	}
	// A failed removal is harmless: the stale file refers to a run that has ended, and the next run replaces it.
	return func() { _ = os.Remove(path) }, nil
}
