package hadooprpc

import (
	"encoding/base64"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
)

// Client makes one call at a time, so that a server can be tested without Java.
type Client struct {
	socket   io.ReadWriter
	protocol string
}

// NewClient performs the handshake on socket. It authenticates with token unless that is nil.
func NewClient(socket io.ReadWriter, protocol, user string, token *hadooppb.Token) (*Client, error) {
	client := &Client{socket: socket, protocol: protocol}
	preamble := append([]byte(magic), ipcVersion, 0, 0)
	if token != nil {
		preamble[preambleSize-1] = authProtocolSASL
	}
	_, err := socket.Write(preamble)
	if err == nil && token != nil {
		err = client.authenticateWithToken(token)
	}
	if err != nil {
		return nil, err
	}
	connectionContext := &hadooppb.IpcConnectionContext{UserInfo: &hadooppb.UserInformation{EffectiveUser: &user}}
	return client, client.writeRequest(connectionContextCallID, connectionContext)
}

func (c *Client) authenticateWithToken(token *hadooppb.Token) error {
	var reply hadooppb.RpcSasl
	if err := c.exchangeMessages(saslCallID, &reply, &hadooppb.RpcSasl{}); err != nil {
		return err
	}
	nonce := parseDirectives(string(reply.Auths[0].Challenge))["nonce"]
	response := fmt.Sprintf(`username=%q,cnonce="1",nc=00000001,digest-uri="/default"`,
		base64.StdEncoding.EncodeToString(token.Identifier))
	response += ",response=" + computeDigest(parseDirectives(response), nonce, token.Password, "AUTHENTICATE")
	return c.exchangeMessages(saslCallID, &reply, &hadooppb.RpcSasl{Token: []byte(response)})
}

// CallMethod fills in response, or returns the server's [*Exception].
func (c *Client) CallMethod(method string, request, response proto.Message) error {
	header := &hadooppb.RequestHeader{MethodName: &method, DeclaringClassProtocolName: &c.protocol}
	return c.exchangeMessages(0, response, header, request)
}

func (c *Client) writeRequest(callID int32, parts ...proto.Message) error {
	return writeFrame(c.socket, append([]proto.Message{&hadooppb.RpcRequestHeader{CallId: &callID}}, parts...)...)
}

func (c *Client) exchangeMessages(callID int32, response proto.Message, request ...proto.Message) error {
	if err := c.writeRequest(callID, request...); err != nil {
		return err
	}
	return c.readResponse(response)
}

func (c *Client) readResponse(response proto.Message) error {
	body, err := readFrame(c.socket, MaxFrameSize)
	if err != nil {
		return err
	}
	var header hadooppb.RpcResponseHeader
	if err := body.decodeNext(&header); err != nil {
		return err
	}
	if header.GetStatus() != hadooppb.RpcStatus_SUCCESS {
		return &Exception{ClassName: header.GetExceptionClassName(), Message: header.GetErrorMsg()}
	}
	return body.decodeNext(response)
}
