package peercred

import (
	"net"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestOwnConnectionIsAcceptedUntilItIsClosed(t *testing.T) {
	listener := testutil.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	client := testutil.Must(net.Dial("tcp", listener.Addr().String()))
	if err := RequireSameUser(client.LocalAddr().String(), listener.Addr().String()); err != nil {
		t.Errorf("open connection: %v", err)
	}
	client.Close()
	if err := RequireSameUser(client.LocalAddr().String(), listener.Addr().String()); err == nil {
		t.Error("expected an error for a closed connection, which the kernel attributes to root")
	}
}

func TestScanReturnsTheOwnerOfTheClientSocket(t *testing.T) {
	const table = `sl local_address rem_address st tx_queue:rx_queue tr:when retrnsmt uid timeout inode
0: 0100007F:1F60 0100007F:C000 01 0:0 0:0 0 1000 0 77
1: 0100007F:C000 0100007F:1F60 01 0:0 0:0 0 1001 0 78
`
	userID, found := scanSocketTable(strings.NewReader(table), "0100007F:C000", "0100007F:1F60")
	if !found || userID != 1001 {
		t.Errorf("expected uid 1001, actual %d (found: %t)", userID, found)
	}
}
