// Package transport wraps NATS: the embedded server, client connections, frames of any size between the processes of a
// run, and an append-only log in a JetStream stream.
//
// It is independent of YARN, and uses package live only for the connection options.
package transport

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/live"
)

const (
	// serverTimeout limits start-up, and a client's authentication, TLS handshake and blocked writes.
	serverTimeout         = time.Minute
	readinessPollInterval = 30 * time.Millisecond
	// maxPendingBytes is how much the server buffers for a slow client before it disconnects that client.
	maxPendingBytes = 256 << 20
)

// ServerConfig configures an embedded NATS server.
type ServerConfig struct {
	// ListenAddress is HOST:PORT. Port 0 selects a free port.
	ListenAddress string
	// Token is the authorization token of clients. It is required unless ListenAddress is a loopback address.
	Token string
	// CertificateFile and KeyFile enable TLS.
	CertificateFile, KeyFile string
	// StoreDirectory holds JetStream's data. If it is empty, [StartServer] disables JetStream.
	StoreDirectory string
	// IsStoreTemporary makes [RunServer] remove StoreDirectory on return. Writes are then not synced one by one.
	IsStoreTemporary bool
}

// NewPrivateServerConfig configures a server for a single run: a free loopback port and a random token.
func NewPrivateServerConfig() ServerConfig {
	return ServerConfig{ListenAddress: "127.0.0.1:0", Token: rand.Text()}
}

// Server is a NATS server embedded in this process.
type Server struct {
	server *server.Server
	token  string
}

// StartServer starts a server, and returns when it accepts connections.
func StartServer(config ServerConfig, log zerolog.Logger) (*Server, error) {
	options, err := config.buildServerOptions()
	if err != nil {
		return nil, err
	}
	natsServer, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("starting the NATS server: %w", err)
	}
	logger := &serverLogger{log: log, firstFatalMessage: make(chan string, 1)}
	natsServer.SetLogger(logger, false, false)
	natsServer.Start()
	startTime := time.Now()
	for len(logger.firstFatalMessage) == 0 && time.Since(startTime) < serverTimeout {
		if natsServer.ReadyForConnections(readinessPollInterval) {
			return &Server{server: natsServer, token: config.Token}, nil
		}
	}
	natsServer.Shutdown()
	logger.Fatalf("timed out after %s", serverTimeout) // This has no effect if the server logged a fatal error.
	return nil, fmt.Errorf("starting the NATS server: %s", <-logger.firstFatalMessage)
}

// RunServer runs a server with JetStream until ctx is done. It calls onReady with the server's URL when the server
// accepts connections. If config.StoreDirectory is empty, it uses a temporary directory.
func RunServer(ctx context.Context, config ServerConfig, log zerolog.Logger, onReady func(url string)) (err error) {
	if config.StoreDirectory == "" {
		config.StoreDirectory, err = os.MkdirTemp("", "yarnlab-nats-")
		if err != nil {
			return err
		}
		config.IsStoreTemporary = true
	}
	if config.IsStoreTemporary {
		defer func() { err = errors.Join(err, os.RemoveAll(config.StoreDirectory)) }()
	}
	natsServer, err := StartServer(config, log)
	if err != nil {
		return err
	}
	defer natsServer.Close()
	onReady(natsServer.ConnectionOptions().URL)
	<-ctx.Done()
	return nil
}

func (c ServerConfig) buildServerOptions() (*server.Options, error) {
	address, err := net.ResolveTCPAddr("tcp", c.ListenAddress)
	if err != nil {
		return nil, fmt.Errorf("invalid listen address %q: %w", c.ListenAddress, err)
	}
	if !address.IP.IsLoopback() && c.Token == "" {
		return nil, fmt.Errorf(
			"listen address %s is not a loopback address, so it requires a token; set NATS_TOKEN or --nats-token-file",
			c.ListenAddress)
	}
	options := &server.Options{
		Port:                   address.Port,
		Authorization:          c.Token,
		NoSigs:                 true,
		MaxPending:             maxPendingBytes,
		AuthTimeout:            serverTimeout.Seconds(),
		TLSTimeout:             serverTimeout.Seconds(),
		WriteDeadline:          serverTimeout,
		JetStream:              c.StoreDirectory != "",
		StoreDir:               c.StoreDirectory,
		SyncAlways:             !c.IsStoreTemporary,
		DisableJetStreamBanner: true,
	}
	if address.IP != nil {
		options.Host = address.IP.String()
	}
	if address.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	if c.CertificateFile == "" && c.KeyFile == "" {
		return options, nil
	}
	if c.CertificateFile == "" || c.KeyFile == "" {
		return nil, errors.New("TLS requires both a certificate and a private key; set --nats-cert and --nats-key")
	}
	certificate, err := tls.LoadX509KeyPair(c.CertificateFile, c.KeyFile)
	if err != nil {
		return nil, err
	}
	options.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return options, nil
}

// ConnectionOptions returns the options with which a client connects to the server.
func (s *Server) ConnectionOptions() live.ConnectionOptions {
	return live.ConnectionOptions{URL: "nats://" + s.server.Addr().String(), Token: s.token}
}

// ConnectInProcess connects to the server without a socket.
func (s *Server) ConnectInProcess(log zerolog.Logger) (*Conn, error) {
	return dialServer(s.ConnectionOptions(), s.server, log)
}

// Close stops the server, and waits until it has shut down.
func (s *Server) Close() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
}

// serverLogger implements [server.Logger]. It forwards messages to log, and keeps the first fatal one, which is the
// reason why the server cannot start.
type serverLogger struct {
	log               zerolog.Logger
	firstFatalMessage chan string
}

func (l *serverLogger) Noticef(format string, args ...any) {
	l.log.Debug().Msgf("NATS: "+format, args...)
}

func (l *serverLogger) Warnf(format string, args ...any) {
	l.log.Debug().Msgf("NATS: "+format, args...)
}

func (l *serverLogger) Errorf(format string, args ...any) {
	l.log.Warn().Msgf("NATS: "+format, args...)
}

func (l *serverLogger) Debugf(string, ...any) {}

func (l *serverLogger) Tracef(string, ...any) {}

func (l *serverLogger) Fatalf(format string, args ...any) {
	select {
	case l.firstFatalMessage <- fmt.Sprintf(format, args...):
	default:
	}
}
