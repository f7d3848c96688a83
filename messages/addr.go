package messages

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// RoleKind is the type of a role.
type RoleKind uint8

// The role kinds. Those from RoleNM on have many instances, which an ID distinguishes.
const (
	RoleDriver RoleKind = iota + 1
	RoleStore
	RoleRM
	RoleNM
	RoleAM
)

var roleNames = [...]string{"none", "driver", "store", "rm", "nm", "am"}

func (k RoleKind) String() string { return roleNames[k] }

// Addr is the address of a role. All attempts of an application share one address.
type Addr struct {
	Role RoleKind
	ID   uint32 // The NodeID of a NodeManager, the AppID of an ApplicationMaster, and otherwise 0.
}

// The addresses of the roles that have a single instance.
var (
	DriverAddr = Addr{Role: RoleDriver}
	StoreAddr  = Addr{Role: RoleStore}
	RMAddr     = Addr{Role: RoleRM}
)

// NMAddr returns the address of the NodeManager on nodeID.
func NMAddr(nodeID NodeID) Addr { return Addr{Role: RoleNM, ID: uint32(nodeID)} }

// AMAddr returns the address of the ApplicationMaster of appID.
func AMAddr(appID AppID) Addr { return Addr{Role: RoleAM, ID: uint32(appID)} }

// NodeID returns the node of a NodeManager's address.
func (a Addr) NodeID() NodeID { return NodeID(a.ID) }

// AppID returns the application of an ApplicationMaster's address.
func (a Addr) AppID() AppID { return AppID(a.ID) }

// String formats the address as "rm", "nm.3" or "am.12".
func (a Addr) String() string {
	if a.ID == 0 {
		return a.Role.String()
	}
	return fmt.Sprintf("%s.%d", a.Role, a.ID)
}

// ParseAddr is the inverse of [Addr.String].
func ParseAddr(text string) (Addr, error) {
	roleName, idText, hasID := strings.Cut(text, ".")
	role := RoleKind(max(slices.Index(roleNames[:], roleName), 0))
	switch {
	case role >= RoleNM:
		if id, err := strconv.ParseUint(idText, 10, 32); err == nil && id > 0 {
			return Addr{Role: role, ID: uint32(id)}, nil
		}
	case role > 0 && !hasID:
		return Addr{Role: role}, nil
	}
	// Cloning text keeps it from escaping, so the caller's []byte-to-string conversion does not allocate.
	return Addr{}, fmt.Errorf(`%.40q is not an address such as "rm", "store", "nm.3" or "am.12"`, strings.Clone(text))
}
