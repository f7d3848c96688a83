package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestExpansionLimitDependsOnCompressionRatio(t *testing.T) {
	const decompressedBytes = 1 << 20
	for compressedBytes, expectError := range map[int64]bool{decompressedBytes / 50: false, 100: true} {
		input := bytes.NewReader(make([]byte, decompressedBytes))
		limiter := LimitExpansion(input, &CountingReader{ByteCount: compressedBytes}).(*expansionLimiter)
		limiter.unconditionalBytes = decompressedBytes / 2
		if _, err := io.Copy(io.Discard, limiter); (err != nil) != expectError {
			t.Errorf("%d compressed bytes: error %v, expected one: %t", compressedBytes, err, expectError)
		}
	}
}

func TestReadFailsOnceContextIsCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	files := NewFileSet(ctx)
	files.AddFile("f", make([]byte, 1<<20))
	reader := testutil.Must(files.Open("f"))
	cancel()
	if _, err := io.Copy(io.Discard, reader); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, expected context.Canceled", err)
	}
}

func TestSpooledInputCanBeReadRepeatedly(t *testing.T) {
	open := testutil.Must(spoolToDisk(strings.NewReader("content")))
	for range 2 {
		if actual := testutil.Must(io.ReadAll(testutil.Must(open()))); string(actual) != "content" {
			t.Errorf(`read %q, expected "content"`, actual)
		}
	}
}
