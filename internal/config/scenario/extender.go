package scenario

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// The limits of one addition, whose text is one journal event and whose result goes to every process of a live run.
const (
	// MaxAdditionBytes is the maximum length of the text of an addition.
	MaxAdditionBytes = 64 << 10
	maxAdditionCount = 100_000
)

// Extender validates the applications and nodes that a user adds to one run, and resolves them to a [plan.Addition].
// It remembers the earlier additions, whose names are taken and whose nodes can be referred to. A rejected addition
// leaves no trace. It is not safe for concurrent use.
//
// In its methods, text is the YAML or JSON value of the scenario field apps or nodes: one entry, or a list. now is the
// time of the addition, from which the field at counts. An error is a *source.Error with the line in text.
type Extender struct {
	builder       builder
	appEntryCount int // The number of apps entries so far, from which default names are numbered.
}

// NewExtender returns an Extender for a run of s.
func (s *Scenario) NewExtender() *Extender {
	e := &Extender{builder: builder{Scenario: *s}, appEntryCount: len(s.Document.Apps)}
	b := &e.builder
	b.Plan = s.Plan.CopyForAdditions()
	b.Warnings = nil
	b.appSources = slices.Clip(s.appSources)
	b.appSeries = map[string][]string{}
	b.seenUnresolvedQueues = map[string]bool{}
	b.appIDsByName = make(map[string]messages.AppID, len(s.Plan.Apps))
	for i, spec := range s.Plan.Apps {
		b.appIDsByName[spec.Name] = messages.AppID(i + 1)
	}
	b.nodeIndex = newNodeIndex()
	b.nodeIndex.autoNamedCount = s.autoNamedNodeCount
	for i := range s.Plan.Nodes {
		b.nodeIndex.addNode(&s.Plan.Nodes[i], messages.NodeID(i+1))
	}
	return e
}

// ResolveApps returns the addition of the applications that text describes. Unless validate is nil, it can reject the
// addition, for a reason that only the runtime knows.
func (e *Extender) ResolveApps(text string, now messages.Time, validate func(*plan.Addition) error) (
	*plan.Addition, error,
) {
	entries, err := parseAddedApps(text, now)
	if err != nil {
		return nil, err
	}
	b := &e.builder
	oldCount := len(b.Plan.Apps)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = b.addLateAppEntry(&entries[i], e.appEntryCount+i)
	}
	addition := &plan.Addition{
		Source:     text,
		Apps:       slices.Clone(b.Plan.Apps[oldCount:]),
		FirstAppID: messages.AppID(oldCount + 1),
	}
	if err == nil && validate != nil {
		err = validate(addition)
	}
	if err != nil {
		e.removeAppsFrom(oldCount)
		return nil, source.WrapWithPosition(source.Position{File: addedAppsName}, err)
	}
	e.appEntryCount += len(entries)
	return addition, nil
}

// ResolveNodes returns the addition of the nodes that text describes.
func (e *Extender) ResolveNodes(text string, now messages.Time) (*plan.Addition, error) {
	groups, err := parseAddedNodes(text, now)
	if err != nil {
		return nil, err
	}
	b := &e.builder
	oldCount := len(b.Plan.Nodes)
	oldAutoNamedCount := b.nodeIndex.autoNamedCount
	for i := range groups {
		if err := b.addIdenticalNodes(&groups[i]); err != nil {
			e.removeNodesFrom(oldCount)
			b.nodeIndex.autoNamedCount = oldAutoNamedCount
			return nil, err
		}
	}
	nodes := slices.Clone(b.Plan.Nodes[oldCount:])
	return &plan.Addition{Source: text, Nodes: nodes, FirstNodeID: messages.NodeID(oldCount + 1)}, nil
}

// IncludeNodes registers the nodes of current, the plan of the run, that a role has added since the last call, so that
// the next addition gets free ids and names.
func (e *Extender) IncludeNodes(current *plan.Plan) {
	b := &e.builder
	for i := len(b.Plan.Nodes); i < len(current.Nodes); i++ {
		b.Plan.Nodes = append(b.Plan.Nodes, current.Nodes[i])
		b.nodeIndex.addNode(&current.Nodes[i], messages.NodeID(i+1))
	}
}

func (e *Extender) removeAppsFrom(index int) {
	b := &e.builder
	for _, app := range b.appSources[index:] {
		delete(b.appIDsByName, app.spec.Name)
	}
	b.appSources = b.appSources[:index]
	b.Plan.Apps = b.Plan.Apps[:index]
}

func (e *Extender) removeNodesFrom(index int) {
	b := &e.builder
	for _, node := range b.Plan.Nodes[index:] {
		delete(b.nodeIndex.idsByName, node.Name)
		rackNodeIDs := b.nodeIndex.idsByRack[node.Rack]
		b.nodeIndex.idsByRack[node.Rack] = rackNodeIDs[:len(rackNodeIDs)-1]
	}
	maps.DeleteFunc(b.nodeIndex.idsByRack, func(_ string, ids []messages.NodeID) bool { return len(ids) == 0 })
	b.Plan.Nodes = b.Plan.Nodes[:index]
}

// WithAdditions returns the scenario of a run of s whose journal has events. It has the applications and nodes of the
// events of kind [messages.EventAddApps] and [messages.EventAddNodes], with the ids that they had in the run.
func (s *Scenario) WithAdditions(events []messages.Event) (*Scenario, error) {
	document := *s.Document
	document.Apps = slices.Clone(document.Apps)
	document.Nodes = slices.Clone(document.Nodes)
	for _, event := range events {
		var apps []App
		var groups []NodeGroup
		var err error
		switch event.Kind {
		case messages.EventAddApps:
			apps, err = parseAddedApps(event.Text, event.Time)
		case messages.EventAddNodes:
			groups, err = parseAddedNodes(event.Text, event.Time)
		}
		if err != nil {
			return nil, err
		}
		document.Apps = append(document.Apps, apps...)
		document.Nodes = append(document.Nodes, groups...)
	}
	if len(document.Apps) == len(s.Document.Apps) && len(document.Nodes) == len(s.Document.Nodes) {
		return s, nil
	}
	return s.WithDocument(&document)
}

// addLateEntries adds the entries of the document that were added during a run. They come after the faults, which do
// not name them, and they take the last ids.
func (b *builder) addLateEntries() error {
	for i := range b.Document.Nodes {
		if group := &b.Document.Nodes[i]; group.isAdded {
			if err := b.addIdenticalNodes(group); err != nil {
				return err
			}
		}
	}
	for i := range b.Document.Apps {
		if entry := &b.Document.Apps[i]; entry.isAdded {
			if err := b.addLateAppEntry(entry, i); err != nil {
				return err
			}
		}
	}
	b.autoNamedNodeCount = b.nodeIndex.autoNamedCount
	return nil
}

func (b *builder) addLateAppEntry(entry *App, index int) error {
	if err := b.addAppEntry(entry, index); err != nil {
		return err
	}
	return b.admitRegisteredApps()
}

// The names that stand for the text of an addition in positions.
const (
	addedAppsName  = "<added apps>"
	addedNodesName = "<added nodes>"
)

func parseAddedApps(text string, now messages.Time) (entries []App, err error) {
	if err := decodeAddition(addedAppsName, "apps", text, &entries); err != nil {
		return nil, err
	}
	count := 0
	for i := range entries {
		entries[i].isAdded = true
		entries[i].At += Duration(now)
		count += min(valueOrDefault(entries[i].Count, 1), maxAdditionCount+1)
	}
	return entries, checkAdditionCount(addedAppsName, count)
}

func parseAddedNodes(text string, now messages.Time) (groups []NodeGroup, err error) {
	if err := decodeAddition(addedNodesName, "nodes", text, &groups); err != nil {
		return nil, err
	}
	count := 0
	for i := range groups {
		if groups[i].File != "" {
			return nil, groups[i].newFieldError("file", "nodes that are added to a run cannot come from a file")
		}
		groups[i].isAdded = true
		groups[i].At += Duration(now)
		count += min(valueOrDefault(groups[i].Count, 1), maxAdditionCount+1)
	}
	return groups, checkAdditionCount(addedNodesName, count)
}

func checkAdditionCount(inputName string, count int) error {
	if count < 1 || count > maxAdditionCount {
		return source.Errorf(source.Position{File: inputName}, "the total count must be from 1 to %d", maxAdditionCount)
	}
	return nil
}

// decodeAddition decodes text, the value of the scenario field fieldName, into the slice that entries points to.
func decodeAddition(inputName, fieldName, text string, entries any) error {
	if len(text) > MaxAdditionBytes {
		return source.WrapWithPosition(source.Position{File: inputName},
			fmt.Errorf("the text has %d bytes, above the limit of %d", len(text), MaxAdditionBytes))
	}
	stream := newDocumentStream(inputName, "", []byte(text))
	root, err := stream.readRoot("is empty; expected an entry of the scenario field " + fieldName)
	if err != nil {
		return err
	}
	return stream.decodeRoot(root, reflect.ValueOf(entries).Elem(), fieldName)
}
