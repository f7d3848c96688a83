package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/live"
)

const (
	retryEvery  = 100 * time.Millisecond
	dialTimeout = 20 * time.Second
)

// Conn is a NATS connection that reconnects indefinitely. Messages published while it is disconnected are lost.
type Conn struct {
	*nats.Conn
	log               zerolog.Logger
	slowConsumerCount atomic.Int64
	reconnectCount    atomic.Int64
}

// Connect makes one connection attempt, and returns an error if the server is unreachable.
func Connect(options live.ConnectionOptions, log zerolog.Logger) (*Conn, error) {
	return dialServer(options, nil, log)
}

// dialServer connects through inProcessServer, or through a socket if inProcessServer is nil.
func dialServer(
	options live.ConnectionOptions, inProcessServer nats.InProcessConnProvider, log zerolog.Logger,
) (*Conn, error) {
	conn := &Conn{log: log}
	clientOptions := append(buildCredentialOptions(options),
		nats.InProcessServer(inProcessServer),
		nats.Name("yarnlab"),
		nats.Timeout(dialTimeout),
		nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), // Unlimited.
		nats.ReconnectWait(retryEvery),
		nats.ReconnectBufSize(-1), // No buffering while disconnected.
		nats.ErrorHandler(conn.handleAsyncError),
		nats.DisconnectErrHandler(conn.handleDisconnect),
		nats.ReconnectHandler(conn.handleReconnect),
	)
	client, err := nats.Connect(options.URL, clientOptions...)
	if parseErr, ok := errors.AsType[*url.Error](err); ok {
		// parseErr itself quotes the URL, which may contain a password.
		return nil, fmt.Errorf("invalid NATS URL: %w", parseErr.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", redactURL(options.URL), err)
	}
	conn.Conn = client
	return conn, nil
}

// ConnectWithRetry is [Connect] for a server that may not have started yet. It retries while the server is unreachable,
// until ctx is done. Any other error, such as rejected credentials, is returned immediately.
func ConnectWithRetry(ctx context.Context, options live.ConnectionOptions, log zerolog.Logger) (*Conn, error) {
	for attempt := 0; ; attempt++ {
		conn, err := Connect(options, log)
		if !isUnreachableError(err) {
			return conn, err
		}
		if attempt == 0 {
			log.Info().Str("nats", redactURL(options.URL)).Msg("waiting for the NATS server")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

func isUnreachableError(err error) bool {
	if networkErr, ok := errors.AsType[*net.OpError](err); ok && networkErr.Op == "dial" {
		return true
	}
	// A server that exits during the handshake resets or closes the connection.
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF)
}

func buildCredentialOptions(o live.ConnectionOptions) []nats.Option {
	var options []nats.Option
	if o.Token != "" {
		options = append(options, nats.Token(o.Token))
	}
	if o.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(o.CredentialsFile))
	}
	if o.CAFile != "" {
		options = append(options, nats.RootCAs(o.CAFile))
	}
	if o.CertificateFile != "" || o.KeyFile != "" {
		options = append(options, nats.ClientCert(o.CertificateFile, o.KeyFile))
	}
	return options
}

// redactURL returns urlList without any user, password or token, for errors and logs.
func redactURL(urlList string) string {
	serverURLs := strings.Split(urlList, ",")
	for i, serverURL := range serverURLs {
		serverURLs[i] = serverURL[strings.LastIndex(serverURL, "@")+1:]
	}
	return strings.Join(serverURLs, ",")
}

// SlowConsumerCount returns how many times the client dropped messages because this process read them too slowly.
func (c *Conn) SlowConsumerCount() int64 { return c.slowConsumerCount.Load() }

// ReconnectCount returns how many times the connection was lost and re-established. This includes the times that the
// server disconnected this client as a slow consumer.
func (c *Conn) ReconnectCount() int64 { return c.reconnectCount.Load() }

func (c *Conn) handleAsyncError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrSlowConsumer) {
		c.slowConsumerCount.Add(1)
	}
	c.log.Warn().Err(err).Msg("asynchronous NATS error")
}

func (c *Conn) handleDisconnect(_ *nats.Conn, err error) {
	c.log.Warn().Err(err).Msg("disconnected from the NATS server; reconnecting")
}

func (c *Conn) handleReconnect(*nats.Conn) {
	c.reconnectCount.Add(1)
	c.log.Info().Msg("reconnected to the NATS server")
}
