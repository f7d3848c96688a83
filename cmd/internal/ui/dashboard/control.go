package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// controlRequest is the body of POST /control/{action}. Each action reads only its own fields.
type controlRequest struct {
	IsPaused        bool     `json:"paused"`
	Speed           string   `json:"speed"`
	NodeName        string   `json:"node"`
	DropProbability float64  `json:"share"`
	TopicNames      []string `json:"messages"`
	DurationS       float64  `json:"for_s"` // Zero means a permanent fault.
}

// serveControl requires the JSON content type, which an HTML form cannot send and a cross-origin script may not.
func (s *Server) serveControl(w http.ResponseWriter, request *http.Request) {
	contentType := request.Header.Get("Content-Type")
	if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != "application/json" {
		message := fmt.Sprintf("Content-Type must be application/json, not %q", contentType)
		http.Error(w, message, http.StatusUnsupportedMediaType)
		return
	}
	var body controlRequest
	decoder := json.NewDecoder(request.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if err == nil {
		err = s.executeAction(request.PathValue("action"), &body)
	}
	switch {
	case err == nil:
		w.WriteHeader(http.StatusNoContent)
	case errors.Is(err, live.ErrRunEnded) || errors.Is(err, live.ErrRunNotStarted):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (s *Server) executeAction(action string, request *controlRequest) error {
	if request.DurationS < 0 {
		return fmt.Errorf("for_s must be at least 0, not %g", request.DurationS)
	}
	switch action {
	case "pause":
		return s.Control.Pause(request.IsPaused)
	case "speed":
		speed, err := live.ParseSpeed(request.Speed)
		if err != nil {
			return err
		}
		return s.Control.SetSpeed(speed)
	case "crash":
		return s.crashNode(request)
	case "drop":
		return s.dropMessages(request)
	case "heal":
		return s.Control.Heal()
	}
	return fmt.Errorf("unknown action %q; the actions are pause, speed, crash, drop and heal", action)
}

func (s *Server) crashNode(request *controlRequest) error {
	hasName := func(node scheduler.NodeSpec) bool { return node.Name == request.NodeName }
	index := slices.IndexFunc(s.Control.ListNodes(), hasName)
	if index < 0 {
		return fmt.Errorf("node %q does not exist", request.NodeName)
	}
	return s.Control.Crash(messages.NMAddr(messages.NodeID(index+1)), request.faultDuration())
}

func (s *Server) dropMessages(request *controlRequest) error {
	var topics []messages.Topic
	for _, name := range request.TopicNames {
		topic, ok := messages.ParseTopic(name)
		if !ok {
			return fmt.Errorf("unknown topic %q in messages; the topics are %s",
				name, strings.Join(messages.ListTopicNames(), ", "))
		}
		topics = append(topics, topic)
	}
	return s.Control.Drop(request.DropProbability, request.faultDuration(), topics...)
}

// faultDuration returns DurationS rounded up to a millisecond, or messages.Never if it is zero or out of range.
func (r *controlRequest) faultDuration() messages.Duration {
	milliseconds := math.Ceil(r.DurationS * float64(messages.Second))
	if 0 < milliseconds && milliseconds < float64(messages.Never) {
		return messages.Duration(milliseconds)
	}
	return messages.Never
}
