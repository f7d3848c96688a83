// Package hadooprpc is a server for Hadoop's IPC protocol, version 9, with simple and DIGEST-MD5 token authentication.
// It also has Hadoop's tokens and their file format. It knows nothing of YARN's methods.
//
// Of this module, it may import only hadooppb.
package hadooprpc

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
)

// acceptRetryDelay is the pause after a failed accept, for example at the limit on open files.
const acceptRetryDelay = 100 * time.Millisecond

// Exception is an error that the client throws as an instance of a Java class. Any other error of a handler becomes a
// java.io.IOException.
type Exception struct {
	ClassName string
	Message   string
	code      hadooppb.RpcErrorCode // Zero for an exception of the application.
}

// NewException returns an exception of className whose message is formatted as by [fmt.Sprintf].
func NewException(className, format string, arguments ...any) *Exception {
	return &Exception{ClassName: className, Message: fmt.Sprintf(format, arguments...)}
}

func (e *Exception) Error() string { return e.ClassName + ": " + e.Message }

// Caller describes the client of a connection.
type Caller struct {
	// User is the name that the client claims. Nothing verifies it.
	User string
	// TokenKind and TokenIdentifier are those of the token that the client has proved to hold. They are empty after
	// simple authentication.
	TokenKind       string
	TokenIdentifier []byte
	// ClientAddress and ServerAddress are the two ends of the connection, as IP:PORT.
	ClientAddress, ServerAddress string
}

// Handler implements one method. Create it with [NewHandler].
type Handler func(ctx context.Context, caller *Caller, body frame) (proto.Message, error)

// NewHandler returns a handler that decodes the request and calls handle, whose context ends with the connection.
func NewHandler[Request any, RequestPointer interface {
	*Request
	proto.Message
}, Response proto.Message](handle func(context.Context, *Caller, RequestPointer) (Response, error)) Handler {
	return func(ctx context.Context, caller *Caller, body frame) (proto.Message, error) {
		request := RequestPointer(new(Request))
		if err := body.decodeNext(request); err != nil {
			return nil, fmt.Errorf("decoding the request: %w", err)
		}
		return handle(ctx, caller, request)
	}
}

// Protocol holds handlers by method name.
type Protocol map[string]Handler

// Server serves protocols on any number of listeners. Its fields must not change after the first call of ServeListener.
type Server struct {
	// Protocols is keyed by the name of the Java interface.
	Protocols map[string]Protocol
	// Secrets verifies tokens.
	Secrets *SecretManager
	// TokenKinds are the kinds of token with which a client may authenticate.
	TokenKinds []string
}

// ServeListener accepts connections until ctx is done. It then closes listener and the connections, and
// waits for the handlers.
func (s *Server) ServeListener(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { listener.Close() })
	var connections sync.WaitGroup
	defer connections.Wait()
	for ctx.Err() == nil {
		socket, err := listener.Accept()
		if err == nil {
			connections.Go(func() { s.serveConnection(ctx, socket) })
		} else if ctx.Err() == nil {
			time.Sleep(acceptRetryDelay)
		}
	}
}

func (s *Server) findHandler(header *hadooppb.RequestHeader) (Handler, error) {
	protocolName := header.GetDeclaringClassProtocolName()
	protocol := s.Protocols[protocolName]
	if handler := protocol[header.GetMethodName()]; handler != nil {
		return handler, nil
	}
	exception := NewException("org.apache.hadoop.ipc.RpcNoSuchMethodException",
		"Unknown method %s called on %s protocol: yarnlab does not support it", header.GetMethodName(), protocolName)
	exception.code = hadooppb.RpcErrorCode_ERROR_NO_SUCH_METHOD
	if protocol == nil {
		exception.ClassName = "org.apache.hadoop.ipc.RpcNoSuchProtocolException"
		exception.code = hadooppb.RpcErrorCode_ERROR_NO_SUCH_PROTOCOL
	}
	return nil, exception
}
