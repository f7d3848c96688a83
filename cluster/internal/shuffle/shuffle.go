// Package shuffle is the auxiliary service mapreduce_shuffle, which serves map output to the reducers of MapReduce and
// Tez over HTTP.
//
// Of this module, it may import only hadooprpc.
package shuffle

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
)

// ServiceName is the key of the service in a launch context.
const ServiceName = "mapreduce_shuffle"

// Job is a job's data on one node.
type Job struct {
	// Secret is the password of the job token, with which reducers sign their requests.
	Secret []byte
	// LocalDirectory is the LOCAL_DIRS of the job's containers.
	LocalDirectory string
}

// Handler serves GET /mapOutput?job=JOB&reduce=PARTITION&map=ID,ID for one node.
type Handler struct {
	// FindJob returns the job with an id such as "job_1700000000000_0001", if the node serves it now.
	FindJob func(jobID string) (Job, bool)
}

// indexRecord is one entry of file.out.index.
type indexRecord struct{ Offset, RawLength, PartLength int64 }

// ServeHTTP implements [http.Handler].
func (h Handler) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	job, found := h.FindJob(query.Get("job"))
	_, port, _ := strings.Cut(request.Host, ":")
	urlHash := request.Header.Get("UrlHash")
	if !found || !hmac.Equal([]byte(urlHash), []byte(computeHash(job.Secret, port+request.RequestURI))) {
		http.Error(writer, "the job is unknown on this node, or UrlHash is not valid", http.StatusUnauthorized)
		return
	}
	partition, err := strconv.ParseUint(query.Get("reduce"), 10, 31)
	if err != nil {
		http.Error(writer, "reduce: "+err.Error(), http.StatusBadRequest)
		return
	}
	writer.Header().Set("name", "mapreduce")
	writer.Header().Set("version", "1.0.0")
	writer.Header().Set("ReplyHash", computeHash(job.Secret, urlHash))
	for i, mapID := range strings.Split(query.Get("map"), ",") {
		err := writeMapOutput(writer, job.LocalDirectory, mapID, partition)
		if err != nil && i > 0 {
			panic(http.ErrAbortHandler) // The status has been sent, so only a broken connection can report the error.
		}
		if err != nil {
			http.Error(writer, err.Error(), http.StatusInternalServerError)
			return
		}
	}
}

func computeHash(secret []byte, text string) string {
	mac := hmac.New(sha1.New, secret)
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// writeMapOutput writes a ShuffleHeader, and then one partition of the output of mapID.
func writeMapOutput(writer io.Writer, localDirectory, mapID string, partition uint64) error {
	dataPath := path.Join("output", mapID, "file.out")
	record, err := readIndexRecord(localDirectory, dataPath+".index", partition)
	if err != nil {
		return fmt.Errorf("reading the index of map %q: %w", mapID, err)
	}
	data, err := os.OpenInRoot(localDirectory, dataPath)
	if err != nil {
		return err
	}
	defer data.Close()
	header := hadooprpc.AppendWritableBytes(nil, []byte(mapID))
	for _, value := range []uint64{uint64(record.PartLength), uint64(record.RawLength), partition} {
		header = hadooprpc.AppendWritableInt(header, value)
	}
	if _, err := writer.Write(header); err != nil {
		return err
	}
	_, err = io.CopyN(writer, io.NewSectionReader(data, record.Offset, record.PartLength), record.PartLength)
	return err
}

func readIndexRecord(localDirectory, indexPath string, partition uint64) (record indexRecord, err error) {
	index, err := os.OpenInRoot(localDirectory, indexPath)
	if err != nil {
		return record, err
	}
	defer index.Close()
	size := int64(binary.Size(record))
	err = binary.Read(io.NewSectionReader(index, int64(partition)*size, size), binary.BigEndian, &record)
	return record, err
}
