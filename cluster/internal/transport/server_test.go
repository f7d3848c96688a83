package transport

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestNonLoopbackAddressRequiresToken(t *testing.T) {
	for address, expectedValid := range map[string]bool{
		"127.0.0.1:0": true,
		"[::1]:0":     true,
		":0":          false,
		"0.0.0.0:0":   false,
		"[::]:0":      false,
	} {
		_, err := ServerConfig{ListenAddress: address}.buildServerOptions()
		if (err == nil) != expectedValid {
			t.Errorf("%s without a token: error %v, expected valid = %t", address, err, expectedValid)
		}
	}
}

func writePEMFile(t *testing.T, blockType string, der []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTLSConnectionRequiresTrustedAuthority(t *testing.T) {
	httpServer := httptest.NewTLSServer(nil) // Only for its certificate, which is valid for 127.0.0.1.
	httpServer.Close()
	certificate := httpServer.TLS.Certificates[0]
	config := NewPrivateServerConfig()
	config.CertificateFile = writePEMFile(t, "CERTIFICATE", certificate.Certificate[0])
	config.KeyFile = writePEMFile(t, "PRIVATE KEY", testutil.Must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)))
	server := startTestServer(t, config)

	options := live.ConnectionOptions{URL: server.ConnectionOptions().URL, Token: config.Token}
	if _, err := Connect(options, zerolog.Nop()); err == nil {
		t.Error("Connect accepted a certificate from an unknown authority")
	}
	options.CAFile = config.CertificateFile
	conn := testutil.Must(Connect(options, zerolog.Nop()))
	defer conn.Close()
	if _, err := conn.TLSConnectionState(); err != nil {
		t.Error(err)
	}
}

func TestStartServerFailsIfPortIsInUse(t *testing.T) {
	server := startTestServer(t, NewPrivateServerConfig())
	address := strings.TrimPrefix(server.ConnectionOptions().URL, "nats://")
	_, err := StartServer(ServerConfig{ListenAddress: address}, zerolog.Nop())
	if err == nil || !strings.Contains(err.Error(), "listening") {
		t.Errorf("error %v, expected a failure to listen on %s", err, address)
	}
}
