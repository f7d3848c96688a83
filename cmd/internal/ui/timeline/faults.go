package timeline

import "github.com/yarnlab/yarnlab/messages"

// maxStoredFaults is the number of faults that are retained. Later ones are only counted.
const maxStoredFaults = 1000

type faultLog struct {
	faults         []Fault
	totalCount     int
	droppedByTopic map[string]int64
}

// Fault is an injected fault, a gap in the journal, or the ResourceManager's reaction to a fault.
type Fault struct {
	StartS      float64  `json:"from_s"`
	EndS        *float64 `json:"to_s"` // Nil for a permanent fault.
	Description string   `json:"text"`
}

func (a *Aggregator) handleFaultEvent(event *messages.Event) {
	log := &a.faults
	switch event.Kind {
	case messages.EventFault:
		log.addFault(event.Time, event.Until, event.Text)
	case messages.EventGap:
		log.addFault(event.Since, event.Until, "missing from the journal: "+event.Text)
	case messages.EventNodeLost:
		description := "the ResourceManager marks " + a.names.NodeName(event.Node) + " and its containers as lost"
		log.addFault(event.Time, event.Time, description)
	case messages.EventRMDown:
		log.addFault(event.Time, event.Time, "the ResourceManager crashes")
	case messages.EventRMUp:
		if event.Epoch > 0 {
			log.addFault(event.Time, event.Time, "the ResourceManager restarts")
		}
	case messages.EventDrop:
		if log.droppedByTopic == nil {
			log.droppedByTopic = map[string]int64{}
		}
		log.droppedByTopic[event.Topic.String()]++
	}
}

// addFault records a fault. endTime is messages.Never for a permanent one.
func (l *faultLog) addFault(startTime, endTime messages.Time, description string) {
	l.totalCount++
	if l.totalCount > maxStoredFaults {
		return
	}
	fault := Fault{StartS: messages.ConvertToSeconds(startTime), Description: description}
	if endTime < messages.Never {
		fault.EndS = new(messages.ConvertToSeconds(max(startTime, endTime)))
	}
	l.faults = append(l.faults, fault)
}
