package transport

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// startTestServer starts a server that stops when the test ends.
func startTestServer(t *testing.T, config ServerConfig) *Server {
	server := testutil.Must(StartServer(config, zerolog.Nop()))
	t.Cleanup(server.Close)
	return server
}

// connectToNewServer starts a server, and returns an in-process connection to it.
func connectToNewServer(t *testing.T, config ServerConfig) *Conn {
	conn := testutil.Must(startTestServer(t, config).ConnectInProcess(zerolog.Nop()))
	t.Cleanup(conn.Close)
	return conn
}

func generateRandomBytes(size int) []byte {
	data := make([]byte, size)
	testutil.Must(rand.Read(data))
	return data
}

// notifyingWriter sends one value for each log line.
type notifyingWriter chan struct{}

func (w notifyingWriter) Write(line []byte) (int, error) {
	w <- struct{}{}
	return len(line), nil
}

func TestConnCountsSlowConsumerErrors(t *testing.T) {
	server := startTestServer(t, NewPrivateServerConfig())
	logLines := make(notifyingWriter, 10)
	conn := testutil.Must(Connect(server.ConnectionOptions(), zerolog.New(logLines)))
	defer conn.Close()
	testutil.Must(conn.ChanSubscribe("in", make(chan *nats.Msg))) // Nothing receives from this channel.
	if err := conn.Publish("in", nil); err != nil {
		t.Fatal(err)
	}
	<-logLines
	if actual := conn.SlowConsumerCount(); actual != 1 {
		t.Errorf("SlowConsumerCount() = %d, expected 1", actual)
	}
}

func TestAuthorizationErrorOmitsPassword(t *testing.T) {
	server := startTestServer(t, NewPrivateServerConfig())
	url := strings.Replace(server.ConnectionOptions().URL, "//", "//ana:hunter2@", 1)
	_, err := ConnectWithRetry(t.Context(), live.ConnectionOptions{URL: url}, zerolog.Nop())
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "Authorization") {
		t.Errorf("error %v, expected an authorization error without the password", err)
	}
}
