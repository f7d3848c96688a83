package hadooprpc

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
)

// InvalidTokenClass is the exception for a token that this server did not issue.
const InvalidTokenClass = "org.apache.hadoop.security.token.SecretManager$InvalidToken"

const (
	saslRealm    = "default"
	methodToken  = "TOKEN"
	methodSimple = "SIMPLE"
)

// directivePattern matches name=value and name="value". No value of Hadoop's client contains a quotation mark.
var directivePattern = regexp.MustCompile(`([a-z-]+)=(?:"([^"]*)"|([^,]*))`)

// negotiateSASL offers token and simple authentication. A client that holds any token negotiates, and selects simple
// authentication if it has none for this protocol.
func (c *connection) negotiateSASL() error {
	var request hadooppb.RpcSasl
	if err := c.readHandshakeMessage(saslCallID, &request); err != nil {
		return err
	}
	nonce := rand.Text()
	challenge := fmt.Appendf(nil, `realm=%q,nonce=%q,qop="auth",charset=utf-8,algorithm=md5-sess`, saslRealm, nonce)
	c.writeSASLMessage(&hadooppb.RpcSasl{State: hadooppb.RpcSasl_NEGOTIATE.Enum(), Auths: []*hadooppb.SaslAuth{
		{
			Method:    new(methodToken),
			Mechanism: new("DIGEST-MD5"),
			Protocol:  new(""),
			ServerId:  new(saslRealm),
			Challenge: challenge,
		},
		{Method: new(methodSimple), Mechanism: new("")},
	}})
	if err := c.readHandshakeMessage(saslCallID, &request); err != nil {
		return err
	}
	if len(request.Auths) == 1 && request.Auths[0].GetMethod() == methodSimple {
		return nil // The client expects no reply.
	}
	return c.verifyDigestResponse(string(request.Token), nonce)
}

func (c *connection) writeSASLMessage(message *hadooppb.RpcSasl) {
	request := &hadooppb.RpcRequestHeader{CallId: new(int32(saslCallID))}
	c.writeResponse(buildResponseHeader(request, hadooppb.RpcStatus_SUCCESS), message)
}

// verifyDigestResponse checks the client's answer to nonce. The user name is the token's identifier, which does not
// tell its kind, so the password of each kind is tried.
func (c *connection) verifyDigestResponse(response, nonce string) error {
	directives := parseDirectives(response)
	identifier, err := base64.StdEncoding.DecodeString(directives["username"])
	for _, kind := range c.server.TokenKinds {
		password := c.server.Secrets.computePassword(kind, identifier)
		expected := computeDigest(directives, nonce, password, "AUTHENTICATE")
		if err == nil && hmac.Equal([]byte(expected), []byte(directives["response"])) {
			c.caller.TokenKind = kind
			c.caller.TokenIdentifier = identifier
			proof := "rspauth=" + computeDigest(directives, nonce, password, "")
			c.writeSASLMessage(&hadooppb.RpcSasl{State: hadooppb.RpcSasl_SUCCESS.Enum(), Token: []byte(proof)})
			return nil
		}
	}
	exception := NewException(InvalidTokenClass, "the token was not issued by this run of yarnlab serve")
	exception.code = hadooppb.RpcErrorCode_FATAL_UNAUTHORIZED
	return exception
}

func parseDirectives(text string) map[string]string {
	directives := map[string]string{}
	for _, match := range directivePattern.FindAllStringSubmatch(text, -1) {
		directives[match[1]] = match[2] + match[3]
	}
	return directives
}

// computeDigest returns the response-value of RFC 2831, section 2.1.2.1. method is "AUTHENTICATE" in the client's
// proof, and empty in the server's.
func computeDigest(directives map[string]string, nonce string, password []byte, method string) string {
	hashFields := func(fields ...string) []byte { return new(md5.Sum([]byte(strings.Join(fields, ":"))))[:] }
	hashToHex := func(fields ...string) string { return fmt.Sprintf("%x", hashFields(fields...)) }
	secret := hashFields(directives["username"], saslRealm, base64.StdEncoding.EncodeToString(password))
	sessionKey := hashToHex(string(secret), nonce, directives["cnonce"])
	target := hashToHex(method, directives["digest-uri"])
	return hashToHex(sessionKey, nonce, directives["nc"], directives["cnonce"], "auth", target)
}
