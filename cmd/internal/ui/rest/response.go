package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/yarnlab/yarnlab/messages"
)

type jsonObject = map[string]any

// webAppError is an error with the HTTP status and the Java exception class that Hadoop reports for it.
type webAppError struct {
	error
	status    int
	exception string
}

func newNotFoundError(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return webAppError{error: err, status: http.StatusNotFound, exception: "NotFoundException"}
}

func newBadRequestError(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return webAppError{error: err, status: http.StatusBadRequest, exception: "BadRequestException"}
}

// writeError writes err as a RemoteException. The status is 503 unless err is a webAppError.
func writeError(w http.ResponseWriter, request *http.Request, err error) {
	webErr, ok := errors.AsType[webAppError](err)
	if !ok {
		webErr = webAppError{error: err, status: http.StatusServiceUnavailable, exception: "WebAppException"}
	}
	writeResponse(w, request, webErr.status, jsonObject{"RemoteException": jsonObject{
		"exception":     webErr.exception,
		"message":       err.Error(),
		"javaClassName": "org.apache.hadoop.yarn.webapp." + webErr.exception,
	}})
}

// writeResponse writes body as JSON, or as XML if request prefers that.
func writeResponse(w http.ResponseWriter, request *http.Request, status int, body jsonObject) {
	w.Header().Set("Vary", "Accept")
	if prefersXML(request) {
		text, err := encodeXML(body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/xml; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(text) // Write fails only if the client has disconnected.
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Encode fails only if the client has disconnected.
}

// wrapList returns {key: items}. As in Hadoop, the key is omitted if items is empty.
func wrapList[T any](key string, items []T) jsonObject {
	if len(items) == 0 {
		return jsonObject{}
	}
	return jsonObject{key: items}
}

// encodeResource returns Hadoop's ResourceInfo for resource, including the custom resource types.
func (v *clusterView) encodeResource(resource messages.Resources) jsonObject {
	const memoryName = "memory-mb"
	var informations []jsonObject
	for dimension, name := range append([]string{memoryName, "vcores"}, v.plan.Hadoop.ResourceTypes...) {
		units := ""
		if name == memoryName {
			units = "Mi"
		}
		informations = append(informations, jsonObject{
			"name":         name,
			"resourceType": "COUNTABLE",
			"units":        units,
			"value":        resource.AmountAt(dimension),
		})
	}
	return jsonObject{
		"memory":               resource.MemoryMB,
		"vCores":               resource.VCores,
		"resourceInformations": wrapList("resourceInformation", informations),
	}
}

// computePercentage returns 0 if total is 0.
func computePercentage(part, total int64) float32 {
	if total == 0 {
		return 0
	}
	return float32(100 * float64(part) / float64(total))
}
