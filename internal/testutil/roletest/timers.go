package roletest

import (
	"fmt"
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/messages"
)

type timer struct {
	dueTime messages.Time
	message messages.Message
}

// formatName returns the name by which scripts refer to the timer: the String of its message, or else its type name.
func (t timer) formatName() string {
	if stringer, ok := t.message.(fmt.Stringer); ok {
		return stringer.String()
	}
	return formatTypeName(t.message)
}

// StartTimer implements [actors.Env]. The timer stays pending until the command "advance" or "fire" delivers it.
func (s *Session) StartTimer(delay messages.Duration, message messages.Message) {
	added := timer{dueTime: s.now + delay, message: message}
	index := len(s.timers)
	for index > 0 && s.timers[index-1].dueTime > added.dueTime {
		index--
	}
	s.timers = slices.Insert(s.timers, index, added)
}

func (s *Session) advanceClock(durationText string) error {
	duration, err := ParseDuration(durationText)
	if err != nil {
		return err
	}
	endTime := s.now + duration
	for len(s.timers) > 0 && s.timers[0].dueTime <= endTime {
		s.fireTimer(0)
	}
	s.now = endTime
	return nil
}

func (s *Session) stallRole(durationText string) error {
	duration, err := ParseDuration(durationText)
	s.now += duration
	return err
}

func (s *Session) fireNamedTimer(name string) error {
	index := slices.IndexFunc(s.timers, func(t timer) bool { return t.formatName() == name })
	if index < 0 {
		return fmt.Errorf("no timer called %q is pending; the command \"timers\" lists the pending timers", name)
	}
	s.fireTimer(index)
	return nil
}

// fireTimer delivers the timer at index. Any output is preceded by a line with the time and the timer's name.
func (s *Session) fireTimer(index int) {
	fired := s.timers[index]
	s.timers = slices.Delete(s.timers, index, index+1)
	s.now = max(s.now, fired.dueTime)
	s.Printf("at %s: %s", formatDuration(s.now), fired.formatName())
	lineCount := len(s.output)
	s.role.HandleMessage(s, s.fixture.Addr, fired.message)
	if len(s.output) == lineCount {
		s.output = s.output[:lineCount-1]
	}
}

func (s *Session) printTimers() {
	for _, pending := range s.timers {
		s.Printf("due %s: %s", formatDuration(pending.dueTime), pending.formatName())
	}
}

// ParseDuration parses a non-negative duration such as "1.5s" into emulated milliseconds.
func ParseDuration(text string) (messages.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a non-negative duration such as 500ms or 10s", text)
	}
	return duration.Milliseconds(), nil
}

func formatDuration(duration messages.Duration) string {
	return (time.Duration(duration) * time.Millisecond).String()
}
