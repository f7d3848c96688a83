package shuffle

import (
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestHandlerServesOnlySignedRequestsWithinTheJob(t *testing.T) {
	directory := t.TempDir()
	index := testutil.Must(binary.Append(nil, binary.BigEndian, []indexRecord{{0, 9, 2}, {2, 8, 3}}))
	err := os.CopyFS(directory, fstest.MapFS{
		"job/output/m1/file.out":       {Data: []byte("aabbb")},
		"job/output/m1/file.out.index": {Data: index},
		"other/file.out":               {Data: []byte("ccddd")},
		"other/file.out.index":         {Data: index},
	})
	if err != nil {
		t.Fatal(err)
	}
	job := Job{Secret: []byte("secret"), LocalDirectory: filepath.Join(directory, "job")}
	handler := Handler{FindJob: func(jobID string) (Job, bool) { return job, jobID == "j" }}
	for _, test := range []struct {
		query, secret  string
		expectedStatus int
	}{
		{"job=j&reduce=1&map=m1,m1", "secret", http.StatusOK},
		{"job=j&reduce=1&map=m1", "wrong", http.StatusUnauthorized},
		{"job=k&reduce=1&map=m1", "secret", http.StatusUnauthorized},
		{"job=j&reduce=-1&map=m1", "secret", http.StatusBadRequest},
		{"job=j&reduce=2&map=m1", "secret", http.StatusInternalServerError},
		{"job=j&reduce=1&map=../../other", "secret", http.StatusInternalServerError},
	} {
		request := httptest.NewRequest(http.MethodGet, "/mapOutput?"+test.query, nil)
		request.Host = "127.1.0.1:99"
		request.Header.Set("UrlHash", computeHash([]byte(test.secret), "99/mapOutput?"+test.query))
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		const expectedPart = "\x02m1\x03\x08\x01bbb"
		isBodyValid := response.Code != http.StatusOK || response.Body.String() == expectedPart+expectedPart
		if response.Code != test.expectedStatus || !isBodyValid {
			t.Errorf("%s: expected %d, actual %d %q", test.query, test.expectedStatus, response.Code, response.Body)
		}
	}
}
