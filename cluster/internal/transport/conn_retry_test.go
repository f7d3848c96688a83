package transport

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestConnectionIsRetriedIfServerExitsDuringHandshake(t *testing.T) {
	listener := testutil.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		// A linger of 0 resets the connection, and the default closes it. The third attempt ends the test.
		for i, lingerSeconds := range []int{0, -1, -1} {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			if i == 2 {
				cancel()
			}
			_ = errors.Join(conn.SetLinger(lingerSeconds), conn.Close())
		}
	}()
	options := live.ConnectionOptions{URL: "nats://" + listener.Addr().String()}
	if _, err := ConnectWithRetry(ctx, options, zerolog.Nop()); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v, expected retries until the context is cancelled", err)
	}
}
