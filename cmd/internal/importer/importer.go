// Package importer generates a scenario from the data that a real cluster reports. Its subpackages read one source each
// into the types of record, and demand converts an application. This package detects the sources, builds the cluster,
// writes the scenario, and lists each assumption that it makes.
//
// It may import the core packages and internal/config.
package importer

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/rmlog"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Options configures ImportCluster.
type Options struct {
	// Sources lists ResourceManager URLs, saved REST responses, logs, job histories, Spark event logs, Hadoop
	// configuration files, and directories of those files.
	Sources []string
	// OutputDirectory is the directory in which scenario.yaml is created.
	OutputDirectory string
	// From and To select the applications that started before To and had not finished by From. A zero value leaves that
	// end unbounded.
	From, To time.Time
	// Anonymize replaces the names of applications, users, queues, racks and labels with numbered ones.
	Anonymize bool
	// Client applies to the sources that are URLs.
	Client restapi.ClientOptions
}

// Result describes the generated scenario.
type Result struct {
	Path           string
	NodeCount      int
	LeafQueueCount int
	AppCount       int
	// Findings describe the sources: their time span, and what was skipped. They contain dates and file names, so the
	// scenario does not repeat them.
	Findings    []string
	Assumptions []string // Each names data that the sources lack, and its substitute.
}

// WriteText writes r to w as text for the terminal.
func (r *Result) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote %s: nodes %d, leaf queues %d, apps %d.\n",
		r.Path, r.NodeCount, r.LeafQueueCount, r.AppCount)
	writeList := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&text, "\n%s:\n- %s\n", title, strings.Join(items, "\n- "))
		}
	}
	writeList("Found", r.Findings)
	writeList("Estimated", r.Assumptions)
	_, err := io.WriteString(w, text.String())
	return err
}

// clusterImporter accumulates the data of all sources, and then converts it to a scenario document.
type clusterImporter struct {
	Options
	result     Result
	anonymizer *anonymizer

	apps               record.Apps
	responses          *restapi.Responses
	log                *rmlog.Reader
	configurationPaths []scenario.Path
	deferredFiles      deferredFiles
	incompleteFiles    []string // The histories that have no end event.
	skippedFiles       []string // Those in a directory that are not a source.
}

// ImportCluster reads options.Sources, builds and validates a scenario, and writes it to options.OutputDirectory.
func ImportCluster(ctx context.Context, options Options) (*Result, error) {
	apps := record.Apps{}
	c := &clusterImporter{
		Options:    options,
		anonymizer: newAnonymizer(options.Anonymize),
		apps:       apps,
		responses:  restapi.NewResponses(apps),
		log:        rmlog.NewReader(apps),
	}
	if err := c.checkOutputDirectory(); err != nil {
		return nil, err
	}
	if err := c.readSources(ctx); err != nil {
		return nil, err
	}
	if c.Anonymize && len(c.configurationPaths) > 0 {
		return nil, source.Errorf(source.Position{File: string(c.configurationPaths[0])},
			"--anonymize cannot replace the names in Hadoop configuration files; "+
				"omit them to import the queues from the scheduler response")
	}
	document, err := c.buildDocument(ctx)
	if err != nil {
		return nil, err
	}
	clear(c.apps) // The containers are no longer needed, and validation needs as much memory again.
	c.log = nil
	validated, err := scenario.BuildFromDocument(document)
	if err != nil {
		return nil, err
	}
	c.result.NodeCount = len(validated.Plan.Nodes)
	c.result.LeafQueueCount = len(validated.LeafQueuePaths())
	c.result.AppCount = len(validated.Plan.Apps)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := c.result
	result.Path, err = c.writeScenario(*document)
	return &result, err
}

// addAssumption records a sentence for Result.Assumptions, unless it is already recorded.
func (c *clusterImporter) addAssumption(format string, args ...any) {
	appendSentence(&c.result.Assumptions, fmt.Sprintf(format, args...))
}

// addFinding is addAssumption for Result.Findings.
func (c *clusterImporter) addFinding(format string, args ...any) {
	appendSentence(&c.result.Findings, fmt.Sprintf(format, args...))
}

// appendSentence escapes control characters, because a name in sentence must end neither a YAML comment nor a line.
func appendSentence(sentences *[]string, sentence string) {
	sentence = strings.Map(func(character rune) rune {
		if unicode.IsPrint(character) {
			return character
		}
		return '?'
	}, sentence)
	if !slices.Contains(*sentences, sentence) {
		*sentences = append(*sentences, sentence)
	}
}

func (c *clusterImporter) buildDocument(ctx context.Context) (*scenario.Document, error) {
	apps, err := c.selectApps()
	if err != nil {
		return nil, err
	}
	document := &scenario.Document{
		Format: scenario.FormatVersion,
		Name:   "imported",
		Hadoop: scenario.Hadoop{Conf: c.configurationPaths, Release: c.findRelease()},
		Nodes:  []scenario.NodeGroup{},
		Apps:   []scenario.App{},
	}
	c.addNodeGroups(document, apps)
	if err := c.addSchedulerSettings(document, apps); err != nil {
		return nil, err
	}
	c.addLabels(document, apps)
	// The cluster is first built without applications, to obtain the limits under which they ran.
	emptyCluster, err := scenario.BuildFromDocument(document)
	if err != nil {
		return nil, err
	}
	return document, c.addApps(ctx, document, apps, emptyCluster)
}
