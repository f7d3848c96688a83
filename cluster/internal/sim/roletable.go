package sim

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/messages"
)

// roleTable maps each address of a plan to its role, which is constructed on first use.
type roleTable struct {
	factory *factory.RoleFactory
	entries [messages.RoleAM + 1][]roleEntry // Indexed by Addr.Role and Addr.ID.
}

type roleEntry struct {
	role       actors.Role // Nil before the first message, and after the role has been discarded.
	generation uint32      // Starts at 1, and increases each time the role is discarded.
}

// growToPlan adds the entries that the factory's plan has and the table lacks.
func (t *roleTable) growToPlan() {
	current := t.factory.Plan()
	// The other roles have only ID 0.
	maxIDs := [len(t.entries)]int{messages.RoleNM: len(current.Nodes), messages.RoleAM: len(current.Apps)}
	for roleKind, maxID := range maxIDs {
		missingEntries := slices.Repeat([]roleEntry{{generation: 1}}, maxID+1-len(t.entries[roleKind]))
		t.entries[roleKind] = append(t.entries[roleKind], missingEntries...)
	}
}

// findEntry returns the entry of address, or nil if the plan has no such address.
func (t *roleTable) findEntry(address messages.Addr) *roleEntry {
	if entries := t.entries[address.Role]; int(address.ID) < len(entries) {
		return &entries[address.ID]
	}
	return nil
}

func (t *roleTable) findOrCreateRole(address messages.Addr) actors.Role {
	entry := &t.entries[address.Role][address.ID]
	if entry.role == nil {
		entry.role = t.factory.NewRole(address)
	}
	return entry.role
}
