package hadoop

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

var update = flag.Bool("update", false, "rewrite the tables of settings in docs/fidelity.md")

const tablesStart = "<!-- The rest of this page is written by: go test ./internal/config/hadoop -update -->\n"

func tables() string {
	var b strings.Builder
	for _, section := range Sections() {
		fmt.Fprintf(&b, "\n### %s\n\n| Setting | Status | Note |\n|---|---|---|\n", section.Title)
		for _, key := range section.Keys {
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", key.Name, key.Status, key.Note)
		}
	}
	return b.String()
}

func TestDocsListEverySetting(t *testing.T) {
	path := filepath.Join(testutil.FindModuleRoot(t), "docs", "fidelity.md")
	page, err := os.ReadFile(path)
	prose, have, found := strings.Cut(string(page), tablesStart)
	switch {
	case err != nil || !found:
		t.Fatalf("%s lacks the line %q: %v", path, tablesStart, err)
	case *update:
		if err := os.WriteFile(path, []byte(prose+tablesStart+tables()), 0o644); err != nil {
			t.Fatal(err)
		}
	case have != tables():
		t.Errorf("%s is out of date: run go test ./internal/config/hadoop -update", path)
	}
}
