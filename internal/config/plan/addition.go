package plan

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// Addition is a set of applications or nodes that is added to a run in progress. It is plain data: encoding/json
// carries it to another process without loss.
//
// An addition by a user comes from scenario.Extender, and has either Apps or Nodes. A role that adds nodes, such as an
// autoscaler, fills in only Nodes.
type Addition struct {
	// Source is the YAML text that the user gave. The journal stores it, so that the run's scenario can be rebuilt.
	// It is empty for an addition by a role, which a simulation of the same scenario repeats.
	Source string

	// Apps have absolute submit times, and the ids from FirstAppID on.
	Apps       []*am.Spec
	FirstAppID messages.AppID
	// Nodes have absolute join times, and the ids from FirstNodeID on.
	Nodes       []Node
	FirstNodeID messages.NodeID
}

// ListNodeIDs returns the ids of a.Nodes.
func (a *Addition) ListNodeIDs() []messages.NodeID { return listIDs(a.FirstNodeID, len(a.Nodes)) }

// ListAppIDs returns the ids of a.Apps.
func (a *Addition) ListAppIDs() []messages.AppID { return listIDs(a.FirstAppID, len(a.Apps)) }

func listIDs[ID ~uint32](firstID ID, count int) []ID {
	ids := make([]ID, count)
	for i := range ids {
		ids[i] = firstID + ID(i)
	}
	return ids
}

// CopyForAdditions returns a copy of p that has no spare capacity, and is therefore a valid receiver of
// [Plan.AppendAddition] even while other runs share p.
func (p *Plan) CopyForAdditions() *Plan {
	copied := *p
	copied.Apps = slices.Clip(p.Apps)
	copied.Nodes = slices.Clip(p.Nodes)
	return &copied
}

// AppendAddition returns a plan that also has the applications and nodes of addition. p stays valid and unchanged. As
// with append, the two may share memory, so p must come from [Plan.CopyForAdditions] or AppendAddition, and must be
// extended only once. It is an error if the ids of addition are not the next free ones.
func (p *Plan) AppendAddition(addition *Addition) (*Plan, error) {
	if len(addition.Apps) > 0 && int(addition.FirstAppID) != len(p.Apps)+1 {
		return nil, fmt.Errorf("the addition starts at app %d, but the run has %d apps",
			addition.FirstAppID, len(p.Apps))
	}
	if len(addition.Nodes) > 0 && int(addition.FirstNodeID) != len(p.Nodes)+1 {
		return nil, fmt.Errorf("the addition starts at node %d, but the run has %d nodes",
			addition.FirstNodeID, len(p.Nodes))
	}
	extended := *p
	extended.Nodes = append(extended.Nodes, addition.Nodes...)
	for _, spec := range addition.Apps {
		linked := *spec
		linked.CustomKind = p.Kinds[spec.Kind] // A constructor does not survive serialization.
		extended.Apps = append(extended.Apps, &linked)
	}
	return &extended, nil
}
