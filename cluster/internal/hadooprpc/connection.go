package hadooprpc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
)

// The preamble of a connection is the magic string, the version, a service class and the authentication protocol.
const (
	magic            = "hrpc"
	ipcVersion       = 9
	preambleSize     = len(magic) + 3
	authProtocolSASL = 0xDF
)

// The call ids of the frames that are not calls.
const (
	invalidCallID           = -2
	connectionContextCallID = -3
	pingCallID              = -4
	saslCallID              = -33
)

const (
	// maxConcurrentCalls limits the running handlers of one connection. Further calls wait in the socket.
	maxConcurrentCalls = 256
	handshakeTimeout   = 5 * time.Minute
)

type connection struct {
	server     *Server
	socket     net.Conn
	reader     *bufio.Reader
	caller     Caller
	writeMutex sync.Mutex
}

func (s *Server) serveConnection(ctx context.Context, socket net.Conn) {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { socket.Close() })
	c := &connection{server: s, socket: socket, reader: bufio.NewReader(socket)}
	c.caller.ClientAddress = socket.RemoteAddr().String()
	c.caller.ServerAddress = socket.LocalAddr().String()

	_ = socket.SetDeadline(time.Now().Add(handshakeTimeout)) // On a closed socket, the next read fails as well.
	err := c.performHandshake()
	if err == nil {
		_ = socket.SetDeadline(time.Time{})
		err = c.serveCalls(ctx, &calls)
	}
	if !errors.Is(err, io.EOF) {
		c.writeFatalError(err)
	}
}

// performHandshake reads everything up to and including the connection context, and fills in c.caller.
func (c *connection) performHandshake() error {
	var preamble [preambleSize]byte
	if _, err := io.ReadFull(c.reader, preamble[:]); err != nil {
		return err
	}
	if string(preamble[:len(magic)]) != magic || preamble[len(magic)] != ipcVersion {
		return fmt.Errorf("expected the preamble of Hadoop IPC version %d, got %q", ipcVersion, preamble)
	}
	if preamble[preambleSize-1] == authProtocolSASL {
		if err := c.negotiateSASL(); err != nil {
			return err
		}
	}
	var connectionContext hadooppb.IpcConnectionContext
	err := c.readHandshakeMessage(connectionContextCallID, &connectionContext)
	c.caller.User = connectionContext.GetUserInfo().GetEffectiveUser()
	return err
}

// readRequest returns the header and the rest of the next frame that is not a ping.
func (c *connection) readRequest(maxSize uint32) (*hadooppb.RpcRequestHeader, frame, error) {
	for {
		body, err := readFrame(c.reader, maxSize)
		if err != nil {
			return nil, nil, err
		}
		header := &hadooppb.RpcRequestHeader{}
		if err := body.decodeNext(header); err != nil || header.GetCallId() != pingCallID {
			return header, body, err
		}
	}
}

func (c *connection) readHandshakeMessage(expectedCallID int32, message proto.Message) error {
	header, body, err := c.readRequest(maxHandshakeFrameSize)
	if err != nil {
		return err
	}
	if header.GetCallId() != expectedCallID {
		return fmt.Errorf("expected call id %d during the handshake, got %d", expectedCallID, header.GetCallId())
	}
	return body.decodeNext(message)
}

// serveCalls handles each call on its own goroutine, because a client's threads share one connection.
func (c *connection) serveCalls(ctx context.Context, calls *sync.WaitGroup) error {
	slots := make(chan struct{}, maxConcurrentCalls)
	for {
		header, body, err := c.readRequest(MaxFrameSize)
		if err != nil {
			return err
		}
		if header.GetCallId() < 0 {
			return fmt.Errorf("call id %d is not valid after the handshake", header.GetCallId())
		}
		slots <- struct{}{}
		calls.Go(func() {
			response, err := c.dispatchCall(ctx, body)
			if err != nil {
				c.writeResponse(buildErrorHeader(header, hadooppb.RpcStatus_ERROR, err))
			} else {
				c.writeResponse(buildResponseHeader(header, hadooppb.RpcStatus_SUCCESS), response)
			}
			<-slots
		})
	}
}

func (c *connection) dispatchCall(ctx context.Context, body frame) (proto.Message, error) {
	var method hadooppb.RequestHeader
	if err := body.decodeNext(&method); err != nil {
		return nil, fmt.Errorf("decoding the method name: %w", err)
	}
	handler, err := c.server.findHandler(&method)
	if err != nil {
		return nil, err
	}
	return handler(ctx, &c.caller, body)
}

// writeResponse closes the socket if the write fails, which ends the read loop.
func (c *connection) writeResponse(parts ...proto.Message) {
	c.writeMutex.Lock()
	defer c.writeMutex.Unlock()
	if err := writeFrame(c.socket, parts...); err != nil {
		c.socket.Close()
	}
}

// writeFatalError sends the error with which the client fails all calls of the connection.
func (c *connection) writeFatalError(err error) {
	if _, isException := errors.AsType[*Exception](err); !isException {
		err = &Exception{
			ClassName: "org.apache.hadoop.ipc.RpcServerException",
			Message:   err.Error(),
			code:      hadooppb.RpcErrorCode_FATAL_INVALID_RPC_HEADER,
		}
	}
	request := &hadooppb.RpcRequestHeader{CallId: new(int32(invalidCallID))}
	c.writeResponse(buildErrorHeader(request, hadooppb.RpcStatus_FATAL, err))
}

func buildResponseHeader(request *hadooppb.RpcRequestHeader, status hadooppb.RpcStatus) *hadooppb.RpcResponseHeader {
	return &hadooppb.RpcResponseHeader{
		CallId:              new(uint32(request.GetCallId())),
		Status:              &status,
		ServerIpcVersionNum: new(uint32(ipcVersion)),
		ClientId:            request.ClientId,
		RetryCount:          request.RetryCount,
	}
}

func buildErrorHeader(
	request *hadooppb.RpcRequestHeader, status hadooppb.RpcStatus, err error,
) *hadooppb.RpcResponseHeader {
	exception := ConvertToException(err)
	header := buildResponseHeader(request, status)
	header.ExceptionClassName = &exception.ClassName
	header.ErrorMsg = &exception.Message
	header.ErrorDetail = new(cmp.Or(exception.code, hadooppb.RpcErrorCode_ERROR_APPLICATION))
	return header
}

// ConvertToException returns the exception that a client throws for err.
func ConvertToException(err error) *Exception {
	if exception, ok := errors.AsType[*Exception](err); ok {
		return exception
	}
	return &Exception{ClassName: "java.io.IOException", Message: err.Error()}
}
