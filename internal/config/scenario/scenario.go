// Package scenario loads a scenario from a YAML file or from the equivalent command-line flags, validates it, and
// converts it to a plan.Plan.
//
// A Request identifies the input. The input is decoded into a Document, the --set overrides are applied to it, and
// the plan is built from the result. A Scenario contains all three and caches the parsed input files, so that
// variants can be derived from it without reading any file again.
//
// An Extender validates the applications and nodes that are added to a run in progress.
//
// It may import the core packages, results, and the other packages of internal/config.
package scenario

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// Scenario is a loaded and validated scenario. It is immutable, and its methods are safe for concurrent use.
type Scenario struct {
	// Request is the request that the scenario was loaded from.
	Request Request
	// Document is the content of the scenario file, with the overrides of Request applied.
	Document *Document
	// Plan is the input of the runtimes.
	Plan *plan.Plan
	// Settings is the initial Hadoop configuration: Plan.Hadoop, and the properties that it was parsed from.
	Settings *hadoop.Settings
	// Conditions are the compiled entries of the scenario's expect field.
	Conditions []Condition
	// Warnings are diagnostics to show before a run. Those of Settings come first.
	Warnings []source.Warning

	inputs       *inputCache
	baseDocument *Document // The document before Request.Set is applied.
	isGenerated  bool      // baseDocument was supplied by code, so no file in inputs contains it.

	periods        []configurationPeriod // Sorted by start time. The first starts at zero.
	xmlConfig      *xmlConfiguration
	allocationFile *hadoopxml.Element  // The Fair Scheduler's allocation file, or nil if it is not in use.
	appSources     []appSource         // appSources[i] belongs to Plan.Apps[i].
	appSeries      map[string][]string // The generated application names of each apps entry with a count.

	// targetedNodeGroups has the node names of each node group that a fault names.
	targetedNodeGroups map[string][]string

	autoNamedNodeCount int // The number of nodes with a generated name.
}

// Load reads and validates the scenario that request identifies. Every error about the input is a *source.Error.
func Load(request Request) (*Scenario, error) {
	return LoadFromFiles(&source.FileSet{}, request)
}

// LoadFromFiles is like Load, but reads all input through files.
func LoadFromFiles(files *source.FileSet, request Request) (*Scenario, error) {
	document, err := request.loadDocument(files)
	if err != nil {
		return nil, err
	}
	return buildScenario(Scenario{Request: request, inputs: &inputCache{files: files}, baseDocument: document})
}

// BuildFromDocument validates a document that was constructed in code. Its file paths are used as they are.
func BuildFromDocument(document *Document) (*Scenario, error) {
	inputs := &inputCache{files: &source.FileSet{}}
	return buildScenario(Scenario{inputs: inputs, baseDocument: document, isGenerated: true})
}

// WithOverrides returns a variant of s. overrides are KEY=VALUE strings, as for --set, and are applied after those in
// s.Request.Set.
func (s *Scenario) WithOverrides(overrides ...string) (*Scenario, error) {
	variant := *s
	variant.Request.Set = slices.Concat(s.Request.Set, overrides)
	return buildScenario(variant)
}

// WithSeed returns a variant of s with the given seed.
func (s *Scenario) WithSeed(seed uint64) (*Scenario, error) {
	return s.WithOverrides(fmt.Sprintf("seed=%d", seed))
}

// WithDocument returns a variant of s that is built from document, a modified copy of s.Document or of the result of
// BuildStandaloneDocument. A shallow copy is sufficient, provided that each slice is cloned before it is modified.
func (s *Scenario) WithDocument(document *Document) (*Scenario, error) {
	request := Request{Path: s.Request.Path, Kinds: s.Request.Kinds}
	return buildScenario(Scenario{Request: request, inputs: s.inputs, baseDocument: document, isGenerated: true})
}

// FindEffectiveSettings is [plan.Plan.FindEffectiveSettings], but the result includes the properties.
func (s *Scenario) FindEffectiveSettings(now messages.Time) *hadoop.Settings {
	settings := s.Settings
	for i := range s.periods {
		if s.periods[i].startTime <= now {
			settings = s.periods[i].settings
		}
	}
	return settings
}

// Files returns the input files of the scenario, from which LoadFromFiles can load it again. They are not
// redacted: see RedactInputs.
func (s *Scenario) Files() *source.FileSet { return s.inputs.files }

// AppPosition returns the position in the scenario file or trace at which Plan.Apps[index] is defined.
func (s *Scenario) AppPosition(index int) source.Position { return s.appSources[index].startPosition() }

// HasExternalApp reports whether an application's ApplicationMaster is a process outside yarnlab.
func (s *Scenario) HasExternalApp() bool { return s.CheckSimulationSupport() != nil }

// CheckSimulationSupport returns an error if the scenario cannot be simulated in virtual time, because it has
// an external ApplicationMaster.
func (s *Scenario) CheckSimulationSupport() error {
	for _, app := range s.appSources {
		if app.spec.Kind == am.KindExternal {
			return source.Errorf(app.fieldPosition("kind"),
				"%s has kind external, which cannot run in virtual time; use yarnlab run", app.spec.Name)
		}
	}
	return nil
}
