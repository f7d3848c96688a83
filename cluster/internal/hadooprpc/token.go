package hadooprpc

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
)

// credentialsMagic starts a token file in the Writable format.
const credentialsMagic = "HDTS\x00"

// SecretManager issues and verifies tokens. A password is a MAC of the token's kind and identifier, so nothing is
// stored per token.
type SecretManager struct{ key []byte }

// NewSecretManager returns a manager with a random key.
func NewSecretManager() *SecretManager { return &SecretManager{key: []byte(rand.Text())} }

// IssueToken returns a token for service, which is HOST:PORT or empty.
func (m *SecretManager) IssueToken(kind string, identifier []byte, service string) *hadooppb.Token {
	password := m.computePassword(kind, identifier)
	return &hadooppb.Token{Identifier: identifier, Password: password, Kind: &kind, Service: &service}
}

// IsTokenValid reports whether the manager has issued token as one of kind.
func (m *SecretManager) IsTokenValid(kind string, token *hadooppb.Token) bool {
	return hmac.Equal(token.GetPassword(), m.computePassword(kind, token.GetIdentifier()))
}

func (m *SecretManager) computePassword(kind string, identifier []byte) []byte {
	mac := hmac.New(sha256.New, m.key)
	mac.Write(AppendWritableBytes(nil, []byte(kind)))
	mac.Write(identifier)
	return mac.Sum(nil)
}

// Credentials is the content of a token file, and of ContainerLaunchContext.tokens.
type Credentials struct {
	Tokens  map[string]*hadooppb.Token // By alias.
	Secrets map[string][]byte          // By alias.
}

// DecodeCredentials decodes Hadoop's Writable format. Empty content has no tokens.
func DecodeCredentials(content []byte) (*Credentials, error) {
	credentials := &Credentials{Tokens: map[string]*hadooppb.Token{}, Secrets: map[string][]byte{}}
	if len(content) == 0 {
		return credentials, nil
	}
	rest, hasMagic := bytes.CutPrefix(content, []byte(credentialsMagic))
	if !hasMagic {
		return nil, fmt.Errorf("the credentials do not start with %q", credentialsMagic)
	}
	reader := writableReader{rest: rest}
	for count := reader.readLength(); count > 0 && reader.err == nil; count-- {
		alias := string(reader.readBytes())
		credentials.Tokens[alias] = reader.readToken()
	}
	for count := reader.readLength(); count > 0 && reader.err == nil; count-- {
		alias := string(reader.readBytes())
		credentials.Secrets[alias] = reader.readBytes()
	}
	return credentials, reader.err
}

// EncodeWritable is the inverse of [DecodeCredentials].
func (c *Credentials) EncodeWritable() []byte {
	content := AppendWritableInt([]byte(credentialsMagic), uint64(len(c.Tokens)))
	for alias, token := range c.Tokens {
		for _, field := range [][]byte{
			[]byte(alias), token.Identifier, token.Password, []byte(token.GetKind()), []byte(token.GetService()),
		} {
			content = AppendWritableBytes(content, field)
		}
	}
	content = AppendWritableInt(content, uint64(len(c.Secrets)))
	for alias, secret := range c.Secrets {
		content = AppendWritableBytes(content, []byte(alias))
		content = AppendWritableBytes(content, secret)
	}
	return content
}

// DecodeToken decodes one token in Hadoop's Writable format.
func DecodeToken(content []byte) (*hadooppb.Token, error) {
	reader := writableReader{rest: content}
	token := reader.readToken()
	return token, reader.err
}

// A Writable integer up to maxInlineInt is one byte. A larger one is the byte sizeMarker minus its size, and then its
// bytes in big-endian order.
const (
	maxInlineInt = 127
	sizeMarker   = 0x90
)

// AppendWritableInt appends value as WritableUtils.writeVLong does.
func AppendWritableInt(content []byte, value uint64) []byte {
	if value <= maxInlineInt {
		return append(content, byte(value))
	}
	var digits []byte
	for ; value > 0; value >>= 8 {
		digits = append([]byte{byte(value)}, digits...)
	}
	return append(append(content, sizeMarker-byte(len(digits))), digits...)
}

// AppendWritableBytes appends the length of value, and value.
func AppendWritableBytes(content, value []byte) []byte {
	return append(AppendWritableInt(content, uint64(len(value))), value...)
}

// writableReader decodes Writable values. After an error it returns zero values.
type writableReader struct {
	rest []byte
	err  error
}

func (r *writableReader) takeBytes(count int64) []byte {
	if r.err == nil && count > int64(len(r.rest)) {
		r.err = errors.New("the credentials are truncated")
	}
	if r.err != nil {
		return nil
	}
	taken := r.rest[:count]
	r.rest = r.rest[count:]
	return taken
}

// readLength reads a non-negative integer of at most 32 bits.
func (r *writableReader) readLength() (length int64) {
	first := r.takeBytes(1)
	switch {
	case r.err != nil:
	case first[0] <= maxInlineInt:
		length = int64(first[0])
	case first[0] < sizeMarker-4 || first[0] >= sizeMarker:
		r.err = errors.New("the credentials have a length that is negative or exceeds 32 bits")
	default:
		for _, digit := range r.takeBytes(int64(sizeMarker - first[0])) {
			length = length<<8 | int64(digit)
		}
	}
	return length
}

func (r *writableReader) readBytes() []byte { return r.takeBytes(r.readLength()) }

func (r *writableReader) readToken() *hadooppb.Token {
	token := &hadooppb.Token{}
	token.Identifier = r.readBytes()
	token.Password = r.readBytes()
	token.Kind = new(string(r.readBytes()))
	token.Service = new(string(r.readBytes()))
	return token
}
