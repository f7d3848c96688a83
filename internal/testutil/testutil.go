// Package testutil has the helpers that tests of several packages share. It locates optional test dependencies, and
// skips a test with the reason if one is missing.
package testutil

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// FindModuleRoot returns the nearest directory, from the working directory upwards, that contains go.mod.
func FindModuleRoot(t testing.TB) string {
	t.Helper()
	directory := Must(os.Getwd())
	for ; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			return directory
		}
	}
	t.Fatal("no go.mod in the working directory or its parents")
	return ""
}

// RequireSharedPath joins elements to the directory of third-party test inputs, which is $YARNLAB_SHARED or else
// ../shared. The repository cannot distribute those inputs, so the test is skipped if the path does not exist.
func RequireSharedPath(t testing.TB, elements ...string) string {
	t.Helper()
	directory := os.Getenv("YARNLAB_SHARED")
	if directory == "" {
		directory = filepath.Join(FindModuleRoot(t), "..", "shared")
	}
	path := filepath.Join(directory, filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs %s, which is not part of the repository", path)
	}
	return path
}

// RequireProgram returns the path of the first of names that is on the PATH, or skips the test.
func RequireProgram(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skipf("needs %s on the PATH", strings.Join(names, " or "))
	return ""
}

// SelectSize returns thorough if the environment has CI=true, and quick otherwise.
func SelectSize[T any](quick, thorough T) T {
	if os.Getenv("CI") == "true" {
		return thorough
	}
	return quick
}

// GlobFiles returns the paths that match pattern. It fails the test if there are none, because a loop over no inputs
// would pass without checking anything.
func GlobFiles(t testing.TB, pattern string) []string {
	t.Helper()
	paths := Must(filepath.Glob(pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

// Must returns value, and panics if err is not nil. It is for test setup that is not expected to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
