package hadooprpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// newTestServer returns a server whose method "identify" returns the caller.
func newTestServer() *Server {
	identifyCaller := func(_ context.Context, caller *Caller, _ *hadooppb.Token) (*hadooppb.Token, error) {
		return &hadooppb.Token{Identifier: caller.TokenIdentifier, Kind: &caller.TokenKind, Service: &caller.User}, nil
	}
	return &Server{
		Protocols:  map[string]Protocol{"Test": {"identify": NewHandler(identifyCaller)}},
		Secrets:    NewSecretManager(),
		TokenKinds: []string{"first", "second"},
	}
}

func connectToServer(t *testing.T, server *Server) net.Conn {
	listener := testutil.Must(net.Listen("tcp", "127.0.0.1:0"))
	go server.ServeListener(t.Context(), listener)
	socket := testutil.Must(net.Dial("tcp", listener.Addr().String()))
	t.Cleanup(func() { socket.Close() })
	return socket
}

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("expected an error with %q, actual %v", expected, err)
	}
}

func TestTokenIdentifiesTheCaller(t *testing.T) {
	server := newTestServer()
	token := server.Secrets.IssueToken("second", []byte("attempt 1"), "")
	client := testutil.Must(NewClient(connectToServer(t, server), "Test", "alice", token))
	var actual hadooppb.Token
	err := client.CallMethod("identify", &hadooppb.Token{}, &actual)
	expected := &hadooppb.Token{Identifier: token.Identifier, Kind: token.Kind, Service: new("alice")}
	if err != nil || !proto.Equal(&actual, expected) {
		t.Errorf("expected %v, actual %v, error %v", expected, &actual, err)
	}
}

func TestInvalidTokensAreRejected(t *testing.T) {
	server := newTestServer()
	altered := server.Secrets.IssueToken("first", []byte("attempt 1"), "")
	altered.Identifier = []byte("attempt 2")
	for _, token := range []*hadooppb.Token{
		altered,
		NewSecretManager().IssueToken("first", []byte("attempt 1"), ""),
		server.Secrets.IssueToken("not for authentication", []byte("attempt 1"), ""),
	} {
		_, err := NewClient(connectToServer(t, server), "Test", "alice", token)
		assertErrorContains(t, err, InvalidTokenClass)
	}
}

func TestUnknownMethodIsNamedAndKeepsTheConnection(t *testing.T) {
	client := testutil.Must(NewClient(connectToServer(t, newTestServer()), "Test", "alice", nil))
	err := client.CallMethod("moveApplication", &hadooppb.Token{}, &hadooppb.Token{})
	assertErrorContains(t, err, "RpcNoSuchMethodException: Unknown method moveApplication")
	if err := client.CallMethod("identify", &hadooppb.Token{}, &hadooppb.Token{}); err != nil {
		t.Error(err)
	}
}

func TestOversizedFrameIsRejectedBeforeItsContent(t *testing.T) {
	socket := connectToServer(t, newTestServer())
	client := testutil.Must(NewClient(socket, "Test", "alice", nil))
	testutil.Must(socket.Write(binary.BigEndian.AppendUint32(nil, MaxFrameSize+1)))
	assertErrorContains(t, client.readResponse(&hadooppb.Token{}), "exceeds the limit")
}

func FuzzConnection(f *testing.F) {
	for _, authProtocol := range []byte{0, authProtocolSASL} {
		session := bytes.NewBuffer(append([]byte(magic), ipcVersion, 0, authProtocol))
		client := &Client{socket: session}
		if authProtocol == authProtocolSASL {
			_ = client.writeRequest(saslCallID, &hadooppb.RpcSasl{})
			_ = client.writeRequest(saslCallID, &hadooppb.RpcSasl{Token: []byte(`username="YQ==",response=00`)})
		}
		_ = client.writeRequest(connectionContextCallID, &hadooppb.IpcConnectionContext{})
		_ = client.writeRequest(pingCallID)
		method := &hadooppb.RequestHeader{MethodName: new("identify"), DeclaringClassProtocolName: new("Test")}
		_ = client.writeRequest(1, method, &hadooppb.Token{})
		f.Add(session.Bytes())
	}
	f.Add([]byte("POST / HTTP/1.1\r\n\r\n"))
	server := newTestServer()
	server.Protocols["Test"]["identify"] = func(_ context.Context, caller *Caller, _ frame) (proto.Message, error) {
		if caller.TokenKind != "" {
			panic("authenticated without the key")
		}
		return &hadooppb.Token{}, nil
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		clientSocket, serverSocket := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, clientSocket) }()
		go func() {
			_, _ = clientSocket.Write(input)
			clientSocket.Close()
		}()
		server.serveConnection(t.Context(), serverSocket)
	})
}

func TestWritableIntMatchesHadoop(t *testing.T) {
	for value, expected := range map[uint64]string{0: "\x00", 127: "\x7f", 128: "\x8f\x80", 70000: "\x8d\x01\x11\x70"} {
		if actual := string(AppendWritableInt(nil, value)); actual != expected {
			t.Errorf("%d: expected %q, actual %q", value, expected, actual)
		}
	}
}

func FuzzCredentials(f *testing.F) {
	token := NewSecretManager().IssueToken("kind", bytes.Repeat([]byte("x"), 300), "127.0.0.1:1")
	seed := Credentials{Tokens: map[string]*hadooppb.Token{"": token}, Secrets: map[string][]byte{"key": {1}}}
	f.Add(seed.EncodeWritable())
	f.Add([]byte(credentialsMagic + "\x8c\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, input []byte) {
		expected, err := DecodeCredentials(input)
		if err != nil {
			return
		}
		actual := testutil.Must(DecodeCredentials(expected.EncodeWritable()))
		for alias, token := range expected.Tokens {
			if !proto.Equal(actual.Tokens[alias], token) {
				t.Errorf("token %q: expected %v, actual %v", alias, token, actual.Tokens[alias])
			}
		}
		for alias, secret := range expected.Secrets {
			if !bytes.Equal(actual.Secrets[alias], secret) {
				t.Errorf("secret %q: expected %q, actual %q", alias, secret, actual.Secrets[alias])
			}
		}
	})
}
