package testutil

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// RequireHadoopClient returns the directory in which .ci/install-clients has installed the real client name, such as
// "hadoop". It skips the test without that directory or Java, and under the race detector, where a JVM would only
// repeat the work of the normal run.
func RequireHadoopClient(t testing.TB, name string) string {
	t.Helper()
	raceSetting := debug.BuildSetting{Key: "-race", Value: "true"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, raceSetting) {
		t.Skip("tests with real Hadoop clients do not run under the race detector")
	}
	RequireProgram(t, "java")
	directory := os.Getenv("YARNLAB_CLIENTS")
	if directory == "" {
		directory = filepath.Join(Must(os.UserCacheDir()), "yarnlab-clients")
	}
	directory = filepath.Join(directory, name)
	if _, err := os.Stat(directory); err != nil {
		t.Skipf("needs %s, which .ci/install-clients creates", directory)
	}
	return directory
}
