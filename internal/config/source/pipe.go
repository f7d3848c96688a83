package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// maxPipeBytes limits the temporary file that holds the content of a pipe.
const maxPipeBytes = maxUnconditionalBytes

// IsPipe reports whether name is a pipe, which only one FileSet can read.
func IsPipe(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// cacheFile reads the file or pipe name to its end, so that it can be read repeatedly. Content beyond
// maxCachedFileBytes is kept in a temporary file.
func cacheFile(ctx context.Context, name string) (openFunc, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // Closing ends a read that waits for the pipe's writer.
	prefix, err := io.ReadAll(io.LimitReader(file, maxCachedFileBytes+1))
	open := newMemoryOpener(prefix)
	if err == nil && len(prefix) > maxCachedFileBytes {
		open, err = spoolToDisk(io.MultiReader(bytes.NewReader(prefix), file))
	}
	return open, cmp.Or(ctx.Err(), err)
}

// spoolToDisk copies input to a file that has no name, and which the garbage collector closes with the result.
func spoolToDisk(input io.Reader) (openFunc, error) {
	spool, err := os.CreateTemp("", "yarnlab-input-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // This fails on Windows, which cannot remove an open file.
	byteCount, err := io.Copy(spool, io.LimitReader(input, maxPipeBytes+1))
	if byteCount > maxPipeBytes {
		err = fmt.Errorf("a pipe is limited to %d GiB; compress its content, or save it to a file", maxPipeBytes>>30)
	}
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(spool, 0, byteCount)), nil }, nil
}
