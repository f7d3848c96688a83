package yarnlab_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

const modulePrefix = "github.com/yarnlab/yarnlab/"

// layers lists the module's directories from the bottom up. A package belongs to the longest entry that contains it,
// and may import its own entry and the entries of lower layers. The entries of one layer do not import each other.
var layers = [][]string{
	{"messages"},
	{"scheduler"},
	{"preemption"},
	{"actors"},
	{"results", "internal/textformat", "internal/peercred"},
	{"internal/config"},
	{"internal/results"},
	{"cluster/live"},
	{"cluster/internal"},
	{"cluster"},
	{"cmd/internal/ui/terminal"},
	{"cmd/internal/analysis", "cmd/internal/conformance", "cmd/internal/importer", "cmd/internal/bench"},
	{"cmd/internal/ui"},
	{"cmd"},
	{"cmd/yarnlab", "examples"},
}

// coreLayerCount is the number of layers that make up the core.
const coreLayerCount = 4

// testSupportDirectory may be imported by the tests of every layer, and by nothing else.
const testSupportDirectory = "internal/testutil"

// impurePackages would bring a clock, a lock, randomness or I/O into the core.
var impurePackages = []string{"time", "sync", "context", "os", "net", "syscall", "log", "math/rand", "crypto/rand"}

type sourceFile struct {
	path    string
	syntax  *ast.File
	imports []string
}

func (f sourceFile) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

// isTestSupport reports whether the file is in a package that exists for tests, such as journaltest.
func (f sourceFile) isTestSupport() bool { return isTestSupportPackage(path.Dir(f.path)) }

func isTestSupportPackage(directory string) bool {
	return isWithin(directory, testSupportDirectory) || strings.HasSuffix(directory, "test")
}

func isWithin(name, directory string) bool {
	return name == directory || strings.HasPrefix(name, directory+"/")
}

// findLayer returns the entry of layers that contains name and its layer index, or an index of -1.
func findLayer(name string) (entry string, index int) {
	index = -1
	for layerIndex, layer := range layers {
		for _, directory := range layer {
			if isWithin(name, directory) && len(directory) > len(entry) {
				entry = directory
				index = layerIndex
			}
		}
	}
	return entry, index
}

// parseSourceFiles parses every Go file of the repository that is not generated.
func parseSourceFiles(t *testing.T, fileSet *token.FileSet) []sourceFile {
	t.Helper()
	var files []sourceFile
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == "testdata":
			return fs.SkipDir
		case filepath.Ext(name) != ".go":
			return nil
		}
		syntax, err := parser.ParseFile(fileSet, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil || ast.IsGenerated(syntax) {
			return err
		}
		file := sourceFile{path: filepath.ToSlash(name), syntax: syntax}
		for _, spec := range syntax.Imports {
			file.imports = append(file.imports, testutil.Must(strconv.Unquote(spec.Path.Value)))
		}
		files = append(files, file)
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("parsed %d files, error %v", len(files), err)
	}
	return files
}

// forbiddenImportPrefixes holds, by directory, the packages that layers would allow but that it must not import.
var forbiddenImportPrefixes = map[string][]string{
	"actors/rm":            {"scheduler/", "preemption/"}, // It gets the implementations from factories.
	"internal/config/plan": {"internal/"},                 // A runtime must not depend on a parser.
}

func TestForbiddenImportsAreAbsent(t *testing.T) {
	for _, file := range parseSourceFiles(t, token.NewFileSet()) {
		for _, prefix := range forbiddenImportPrefixes[path.Dir(file.path)] {
			for _, importPath := range file.imports {
				if !file.isTest() && strings.HasPrefix(importPath, modulePrefix+prefix) {
					t.Errorf("%s must not import %s", file.path, importPath)
				}
			}
		}
	}
}

func TestImportsPointToLowerLayers(t *testing.T) {
	for _, file := range parseSourceFiles(t, token.NewFileSet()) {
		if file.isTest() || file.isTestSupport() {
			continue
		}
		entry, layer := findLayer(file.path)
		if layer < 0 {
			t.Errorf("%s is in no layer", file.path)
		}
		for _, importPath := range file.imports {
			imported, isOwn := strings.CutPrefix(importPath, modulePrefix)
			if !isOwn {
				continue
			}
			importedEntry, importedLayer := findLayer(imported)
			if isTestSupportPackage(imported) || importedEntry != entry && importedLayer >= layer {
				t.Errorf("%s imports %s, which is not in a lower layer", file.path, imported)
			}
		}
	}
}

// A core package's external tests may simulate a whole cluster, but not even the tests of internal may.
func TestInternalDoesNotImportCluster(t *testing.T) {
	for _, file := range parseSourceFiles(t, token.NewFileSet()) {
		for _, importPath := range file.imports {
			if isWithin(file.path, "internal") && isWithin(importPath, modulePrefix+"cluster") {
				t.Errorf("%s imports %s", file.path, importPath)
			}
		}
	}
}

func TestCoreHasNoConcurrencyOrIO(t *testing.T) {
	for _, file := range parseSourceFiles(t, token.NewFileSet()) {
		_, layer := findLayer(file.path)
		if file.isTest() || layer < 0 || layer >= coreLayerCount {
			continue
		}
		for _, importPath := range file.imports {
			if slices.ContainsFunc(impurePackages, func(impure string) bool { return isWithin(importPath, impure) }) {
				t.Errorf("%s imports %s", file.path, importPath)
			}
		}
		for node := range ast.Preorder(file.syntax) {
			switch node.(type) {
			case *ast.GoStmt, *ast.ChanType:
				t.Errorf("%s uses a goroutine or a channel", file.path)
			}
		}
	}
}
