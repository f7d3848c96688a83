package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// FilterOptions selects events or messages. One is selected if it matches some entry of every list that is not empty.
type FilterOptions struct {
	AppNames, NodeNames []string
	// TypeNames are event kinds or message types, in any case.
	TypeNames []string
}

// Filter is a [FilterOptions] whose names are resolved.
type Filter struct {
	appIDs    []messages.AppID
	nodeIDs   []messages.NodeID
	typeNames []string
}

// NewFilter resolves options. It returns an error for an application or node that names lacks, and for a type that is
// not in knownTypeNames.
func NewFilter(options FilterOptions, names *journal.NameIndex, knownTypeNames []string) (*Filter, error) {
	appIDs, err := resolveNames[messages.AppID]("app", options.AppNames, names.ListAppNames())
	if err != nil {
		return nil, err
	}
	nodeIDs, err := resolveNames[messages.NodeID]("node", options.NodeNames, names.ListNodeNames())
	if err != nil {
		return nil, err
	}
	filter := &Filter{appIDs: appIDs, nodeIDs: nodeIDs}
	for _, name := range options.TypeNames {
		index := slices.IndexFunc(knownTypeNames, func(known string) bool { return strings.EqualFold(known, name) })
		if index < 0 {
			suggestion := source.FormatSuggestion(name, knownTypeNames)
			return nil, fmt.Errorf("--type: there is no type %q; %s", name, suggestion)
		}
		filter.typeNames = append(filter.typeNames, knownTypeNames[index])
	}
	return filter, nil
}

// resolveNames returns the index of each of selectedNames in namesByID, where an empty string is an unused id.
func resolveNames[ID ~uint32](flagName string, selectedNames, namesByID []string) (ids []ID, err error) {
	for _, name := range selectedNames {
		index := slices.Index(namesByID, name)
		if index < 0 || name == "" {
			knownNames := slices.DeleteFunc(namesByID, func(known string) bool { return known == "" })
			return nil, fmt.Errorf("--%s: the run has no %[1]s named %q; %s",
				flagName, name, source.FormatSuggestion(name, knownNames))
		}
		ids = append(ids, ID(index))
	}
	return ids, nil
}

// MatchesEvent reports whether event is selected. A preemption also concerns the application that benefits, and a
// dropped message its sender and receiver.
func (f *Filter) MatchesEvent(event *messages.Event) bool {
	isTypeSelected := matchesAny(f.typeNames, event.Kind.String())
	if !isTypeSelected || len(f.appIDs)+len(f.nodeIDs) == 0 {
		return isTypeSelected
	}
	references := journal.References{Apps: []messages.AppID{event.App}, Nodes: []messages.NodeID{event.Node}}
	if event.EventDetail != nil {
		references.Apps = append(references.Apps, event.ForApp)
		references.AddAddresses(event.Sender, event.Receiver)
	}
	return f.matchesReferences(references)
}

// MatchesMessage reports whether record is selected, by its type and its [journal.References].
func (f *Filter) MatchesMessage(record *messages.MessageRecord) bool {
	return matchesAny(f.typeNames, messages.FormatMessageType(record.Body)) &&
		f.matchesReferences(journal.FindReferences(&record.DecodedEnvelope))
}

func (f *Filter) matchesReferences(references journal.References) bool {
	return matchesAny(f.appIDs, references.Apps...) && matchesAny(f.nodeIDs, references.Nodes...)
}

// matchesAny reports whether selected is empty or contains one of values.
func matchesAny[T comparable](selected []T, values ...T) bool {
	isSelected := func(value T) bool { return slices.Contains(selected, value) }
	return len(selected) == 0 || slices.ContainsFunc(values, isSelected)
}
