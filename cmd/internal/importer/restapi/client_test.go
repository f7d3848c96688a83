package restapi

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
)

func TestAPIPathKeepsProxyPrefix(t *testing.T) {
	for path, expected := range map[string]string{
		"":                                  "/ws/v1/cluster",
		"/cluster/apps/FAILED":              "/ws/v1/cluster",
		"/ws/v1/cluster/apps":               "/ws/v1/cluster",
		"/gateway/default/resourcemanager/": "/gateway/default/resourcemanager/v1/cluster",
		"/gateway/default/resourcemanager/v1/cluster/apps": "/gateway/default/resourcemanager/v1/cluster",
		"/gateway/cluster/yarn/cluster":                    "/gateway/cluster/yarn/ws/v1/cluster",
	} {
		if actual := findAPIPath(path); actual != expected {
			t.Errorf("%q: expected %s, actual %s", path, expected, actual)
		}
	}
}

func TestFetchUsesCAFileAndBearerToken(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.Header.Get("Authorization") != "Bearer hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(request.URL.Path, "/info"):
			_, _ = fmt.Fprint(w, `{"clusterInfo": {"resourceManagerVersion": "3.5.0"}}`)
		default:
			_, _ = fmt.Fprint(w, `{"apps": null}`)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // It would report the handshake that the client rejects.
	server.StartTLS()
	defer server.Close()
	writeFile := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	caFile := writeFile(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	tokenFile := writeFile([]byte("hunter2\n"))
	for expected, options := range map[string]ClientOptions{
		"with --ca-file":    {TokenFile: tokenFile},
		"use --token-file":  {CAFile: caFile},
		"no certificate in": {CAFile: tokenFile},
		"3.5.0 <nil>":       {CAFile: caFile, TokenFile: tokenFile},
	} {
		responses := NewResponses(record.Apps{})
		_, err := responses.FetchCluster(t.Context(), server.URL, options)
		actual := fmt.Sprintf("%s %v", responses.Version, err)
		if !strings.Contains(actual, expected) || strings.Contains(actual, "hunter2") {
			t.Errorf("%+v: expected %q, actual %s", options, expected, actual)
		}
	}
}
