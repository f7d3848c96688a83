//go:build unix

package cmd

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

// startConfiguredServer starts a server with JetStream on a free loopback port, and returns its URL.
func startConfiguredServer(t *testing.T, options *server.Options) string {
	options.Host = "127.0.0.1"
	options.Port = server.RANDOM_PORT
	options.NoSigs = true
	options.JetStream = true
	options.StoreDir = t.TempDir()
	options.AuthTimeout = time.Minute.Seconds()
	options.TLSTimeout = time.Minute.Seconds()
	natsServer := testutil.Must(server.NewServer(options))
	natsServer.Start()
	t.Cleanup(natsServer.WaitForShutdown)
	t.Cleanup(natsServer.Shutdown)
	if !natsServer.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return natsServer.ClientURL()
}

func writeTemporaryFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	requireNoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// assertOnlyAuthenticatedRunSucceeds runs the small scenario in several processes, with each set of flags.
func assertOnlyAuthenticatedRunSucceeds(t *testing.T, url string, validFlags []string, invalidFlagSets ...[]string) {
	runWithFlags := func(flags []string) (string, error) {
		args := append([]string{"run", findSmallScenario(t), "--procs=2", "--nats", url}, flags...)
		return startProcess(t, "yarnlab", args...).waitForExit()
	}
	if output, err := runWithFlags(validFlags); err != nil || !strings.Contains(output, "2 of 2 apps finished") {
		t.Errorf("error %v; expected both apps to finish:\n%s", err, output)
	}
	for _, flags := range invalidFlagSets {
		if output, err := runWithFlags(flags); err == nil || !strings.Contains(output, "connecting to NATS") {
			t.Errorf("with %v: error %v; expected the server to reject the connection:\n%s", flags, err, output)
		}
	}
}

// writeUserCredentials returns the path of the credentials file of a new user of account.
func writeUserCredentials(t *testing.T, account nkeys.KeyPair) string {
	user := testutil.Must(nkeys.CreateUser())
	token := testutil.Must(jwt.NewUserClaims(testutil.Must(user.PublicKey())).Encode(account))
	return writeTemporaryFile(t, testutil.Must(jwt.FormatUserConfig(token, testutil.Must(user.Seed()))))
}

func TestRunAuthenticatesWithCredentialsFile(t *testing.T) {
	t.Parallel()
	operator := testutil.Must(nkeys.CreateOperator())
	resolver := &server.MemAccResolver{}
	createAccount := func(limits jwt.JetStreamLimits) nkeys.KeyPair {
		account := testutil.Must(nkeys.CreateAccount())
		claims := jwt.NewAccountClaims(testutil.Must(account.PublicKey()))
		claims.Limits.JetStreamLimits = limits
		requireNoError(t, resolver.Store(claims.Subject, testutil.Must(claims.Encode(operator))))
		return account
	}
	account := createAccount(jwt.JetStreamLimits{DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit})
	url := startConfiguredServer(t, &server.Options{
		TrustedKeys:     []string{testutil.Must(operator.PublicKey())},
		AccountResolver: resolver,
		SystemAccount:   testutil.Must(createAccount(jwt.JetStreamLimits{}).PublicKey()),
	})
	unknownAccount := testutil.Must(nkeys.CreateAccount())
	assertOnlyAuthenticatedRunSucceeds(t, url, []string{"--nats-creds", writeUserCredentials(t, account)},
		nil, []string{"--nats-creds", writeUserCredentials(t, unknownAccount)})
}

// selfSignedCertificate is valid for 127.0.0.1, as a server and as a client.
type selfSignedCertificate struct {
	certificatePath, keyPath string
	pool                     *x509.CertPool
}

func createSelfSignedCertificate(t *testing.T) selfSignedCertificate {
	publicKey, privateKey, err := ed25519.GenerateKey(rand.Reader)
	requireNoError(t, err)
	template := &x509.Certificate{
		NotAfter:    time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	encoded := testutil.Must(x509.CreateCertificate(rand.Reader, template, template, publicKey, privateKey))
	encodedKey := testutil.Must(x509.MarshalPKCS8PrivateKey(privateKey))
	pool := x509.NewCertPool()
	pool.AddCert(testutil.Must(x509.ParseCertificate(encoded)))
	return selfSignedCertificate{
		certificatePath: writeTemporaryFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: encoded})),
		keyPath:         writeTemporaryFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
		pool:            pool,
	}
}

func TestRunAuthenticatesWithClientCertificate(t *testing.T) {
	t.Parallel()
	serverCertificate := createSelfSignedCertificate(t)
	trustedClient := createSelfSignedCertificate(t)
	keyPair := testutil.Must(tls.LoadX509KeyPair(serverCertificate.certificatePath, serverCertificate.keyPath))
	url := startConfiguredServer(t, &server.Options{TLSVerify: true, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{keyPair},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    trustedClient.pool,
	}})
	authorityFlag := "--nats-ca=" + serverCertificate.certificatePath
	buildFlags := func(client selfSignedCertificate) []string {
		return []string{authorityFlag, "--nats-cert", client.certificatePath, "--nats-key", client.keyPath}
	}
	assertOnlyAuthenticatedRunSucceeds(t, url, buildFlags(trustedClient),
		[]string{authorityFlag}, buildFlags(createSelfSignedCertificate(t)))
}
