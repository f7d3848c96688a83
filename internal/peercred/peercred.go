// Package peercred identifies the OS user at the other end of a loopback TCP connection.
//
// It may import only the standard library.
package peercred

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// IsSupported is true on the systems whose kernel reports the owner of a TCP socket.
const IsSupported = runtime.GOOS == "linux"

// The columns of /proc/net/tcp.
const (
	localAddressColumn  = 1
	remoteAddressColumn = 2
	stateColumn         = 3
	userColumn          = 7
	inodeColumn         = 9
)

const (
	stateEstablished = "01"
	// scanCount is above 1 because a scan of the socket table can miss an entry while other sockets close.
	scanCount = 3
)

// RequireSameUser returns an error unless the client of the connection from the address client to the address server
// is a process of the OS user who runs this one. Both addresses are IP:PORT.
func RequireSameUser(client, server string) error {
	if !IsSupported {
		return fmt.Errorf("the OS user of a client cannot be determined on %s", runtime.GOOS)
	}
	clientAddress, clientErr := netip.ParseAddrPort(client)
	serverAddress, serverErr := netip.ParseAddrPort(server)
	if err := errors.Join(clientErr, serverErr); err != nil {
		return err
	}
	userID, err := findSocketOwner(clientAddress, serverAddress)
	if err == nil && userID != os.Geteuid() {
		return fmt.Errorf("the client runs as uid %d, and this cluster belongs to uid %d", userID, os.Geteuid())
	}
	return err
}

// findSocketOwner searches both socket tables, because Java connects to an IPv4 address from an IPv6 socket.
func findSocketOwner(local, remote netip.AddrPort) (userID int, err error) {
	for range scanCount {
		for _, path := range []string{"/proc/net/tcp6", "/proc/net/tcp"} {
			table, err := os.Open(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return 0, err
			}
			isIPv6 := strings.HasSuffix(path, "6")
			userID, found := scanSocketTable(table, formatAddress(local, isIPv6), formatAddress(remote, isIPv6))
			table.Close()
			if found {
				return userID, nil
			}
		}
	}
	return 0, fmt.Errorf("the client %s is not an open socket on this machine", local)
}

// scanSocketTable ignores a socket that its process has closed: the kernel lists it with uid 0, whoever owned it.
func scanSocketTable(table io.Reader, local, remote string) (userID int, found bool) {
	for lines := bufio.NewScanner(table); lines.Scan(); {
		columns := strings.Fields(lines.Text())
		if len(columns) <= inodeColumn {
			continue
		}
		isMatch := columns[localAddressColumn] == local && columns[remoteAddressColumn] == remote
		if isMatch && columns[stateColumn] == stateEstablished && columns[inodeColumn] != "0" {
			userID, err := strconv.Atoi(columns[userColumn])
			return userID, err == nil
		}
	}
	return 0, false
}

// formatAddress returns address as the kernel prints it: 32-bit words in the machine's byte order, in hexadecimal.
func formatAddress(address netip.AddrPort, isIPv6 bool) string {
	bytes := address.Addr().Unmap().AsSlice()
	if isIPv6 {
		bytes = new(address.Addr().As16())[:]
	}
	var text strings.Builder
	for i := 0; i < len(bytes); i += 4 {
		fmt.Fprintf(&text, "%08X", binary.NativeEndian.Uint32(bytes[i:]))
	}
	return fmt.Sprintf("%s:%04X", &text, address.Port())
}
