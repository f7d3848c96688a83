package scenario

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/conffile"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Request identifies a scenario in the same terms as the command line. It is the stored form of cluster.Request, which
// documents the fields and converts to this type.
type Request struct {
	Path        string             `json:"path,omitempty"`
	Conf        []string           `json:"conf,omitempty"`
	Nodes       string             `json:"nodes,omitempty"`
	Trace       string             `json:"trace,omitempty"`
	Limit       int                `json:"limit,omitempty"`
	Seed        *uint64            `json:"seed,omitempty"`
	Until       string             `json:"until,omitempty"`
	Set         []string           `json:"set,omitempty"`
	AllowNoApps bool               `json:"idle,omitempty"`
	Kinds       map[string]am.Kind `json:"-"`
}

// loadDocument reads the scenario file, if there is one, and applies all fields of r except Set.
func (r Request) loadDocument(files *source.FileSet) (*Document, error) {
	document := &Document{}
	if r.Path != "" {
		var err error
		document, err = readDocument(files, r.Path)
		if err != nil {
			return nil, err
		}
	} else if missingFlags := r.listMissingFlags(); missingFlags != nil {
		return nil, source.Errorf(source.Position{},
			"specify a scenario file, or all of --conf, --nodes and --trace (missing: %s)",
			strings.Join(missingFlags, ", "))
	}
	if err := document.inlineAppsFile(files); err != nil {
		return nil, err
	}
	if err := r.applyFlags(document); err != nil {
		return nil, err
	}
	if r.AllowNoApps && document.Apps == nil {
		document.Apps = []App{}
	}
	document.Name = cmp.Or(document.Name, deriveScenarioName(cmp.Or(r.Path, r.Trace)))
	return document, nil
}

func readDocument(files *source.FileSet, path string) (*Document, error) {
	entryNames, isDirectory, _ := files.ListDirectory(path)
	switch {
	case slices.Contains(entryNames, DefaultFileName):
		return nil, source.Errorf(source.Position{File: path},
			"is a directory, not a scenario file; did you mean %s?", filepath.Join(path, DefaultFileName))
	case isDirectory:
		return nil, source.Errorf(source.Position{File: path},
			"is a directory, not a scenario file; %s", hadoopConfigurationHint)
	}
	text, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	files.SetRedactor(path, func(w io.Writer, allowList source.AllowList) error {
		return redactor{allowList: allowList}.writeScenario(w, text)
	})
	document, err := parseDocument(path, path, text)
	if err != nil && conffile.IsConfiguration(files, path) {
		return nil, source.Errorf(source.Position{File: path},
			"this is a Hadoop configuration, not a scenario; %s", hadoopConfigurationHint)
	}
	return document, err
}

// listMissingFlags returns the flags that r lacks, given that it has no scenario file.
func (r Request) listMissingFlags() (flags []string) {
	if len(r.Conf) == 0 && len(r.Set) == 0 {
		flags = append(flags, "--conf")
	}
	if r.Nodes == "" {
		flags = append(flags, "--nodes")
	}
	if r.Trace == "" && !r.AllowNoApps {
		flags = append(flags, "--trace")
	}
	return flags
}

// deriveScenarioName returns the base name of path without ".gz" and without its extension.
func deriveScenarioName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func newFlagOrigin(flag string) Origin { return NewOrigin(source.Position{File: flag}) }

// applyFlags replaces the parts of document that r overrides, except for those in r.Set.
func (r Request) applyFlags(document *Document) error {
	if len(r.Conf) > 0 {
		document.Hadoop.Conf = nil
		document.Hadoop.recordFieldPosition("conf", source.Position{File: "--conf"})
	}
	for _, path := range r.Conf {
		document.Hadoop.Conf = append(document.Hadoop.Conf, Path(path))
	}
	if nodeCount, err := strconv.Atoi(r.Nodes); err == nil {
		document.Nodes = []NodeGroup{{Origin: newFlagOrigin("--nodes"), Count: &nodeCount}}
	} else if r.Nodes != "" {
		document.Nodes = []NodeGroup{{Origin: newFlagOrigin("--nodes"), File: Path(r.Nodes)}}
	}
	if r.Trace != "" {
		document.Traces = []Trace{{Origin: newFlagOrigin("--trace"), File: Path(r.Trace)}}
	}
	switch {
	case r.Limit < 0:
		return source.Errorf(source.Position{File: "--limit"}, "must be a positive number of jobs, found %d", r.Limit)
	case r.Limit > 0 && len(document.Traces) == 0:
		return source.Errorf(source.Position{File: "--limit"}, "requires a trace; add one with --trace or traces")
	}
	for i := range document.Traces {
		document.Traces[i].Limit = cmp.Or(r.Limit, document.Traces[i].Limit)
	}
	document.Seed = cmp.Or(r.Seed, document.Seed)
	if r.Until == "" {
		return nil
	}
	document.Until = new(Duration)
	return source.WrapWithPosition(source.Position{File: "--until"}, document.Until.UnmarshalText([]byte(r.Until)))
}
