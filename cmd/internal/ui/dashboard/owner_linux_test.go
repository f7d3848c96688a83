package dashboard

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestOwnerOnlyServerLetsOtherUsersOnlyRead(t *testing.T) {
	runPlan := &plan.Plan{Hadoop: &plan.HadoopSettings{}}
	server := testutil.Must(StartServer(runPlan, Options{Address: "0", IsOwnerOnly: true}))
	defer server.Close(t.Context())
	// An http.Client would connect on another thread.
	assertStatus := func(request string, expected int) {
		socket := testutil.Must(net.Dial("tcp", strings.TrimPrefix(server.URL, "http://")))
		defer socket.Close()
		fmt.Fprintf(socket, "%s HTTP/1.1\r\nHost: localhost\r\n\r\n", request)
		response, err := http.ReadResponse(bufio.NewReader(socket), nil)
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		if response.StatusCode != expected {
			t.Errorf("%s: expected status %d, actual %d", request, expected, response.StatusCode)
		}
	}
	assertStatus("PUT /missing", http.StatusNotFound)
	testutil.RunAsAnotherUser(t, func() {
		assertStatus("GET /missing", http.StatusNotFound)
		assertStatus("OPTIONS /ws/v1/cluster/info", http.StatusOK)
		assertStatus("PUT /missing", http.StatusForbidden)
		assertStatus("POST /missing", http.StatusForbidden)
	})
}
