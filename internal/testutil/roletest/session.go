package roletest

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// Session is one run of a script. It is the [actors.Env] of the role under test.
type Session struct {
	fixture Fixture
	role    actors.Role // Nil until StartRole.
	now     messages.Time
	timers  []timer // Ordered by due time, then by creation.

	variables    map[string]string
	hiddenNames  map[string]bool // Message types and event kinds.
	maskedFields map[string]bool
	output       []string // The output of the current command.
}

func newSession(fixture Fixture) *Session {
	return &Session{
		fixture:      fixture,
		variables:    map[string]string{},
		hiddenNames:  map[string]bool{},
		maskedFields: map[string]bool{},
	}
}

// StartRole makes role the role under test and delivers [actors.Start] to it. It discards the timers of any previous
// role, as the restart of a process does.
func (s *Session) StartRole(role actors.Role) {
	s.role = role
	s.timers = nil
	role.HandleMessage(s, s.fixture.Addr, actors.Start{})
}

// DeliverMessage passes message to the role. It returns an error if no role has been started.
func (s *Session) DeliverMessage(from messages.Addr, message messages.Message) error {
	if s.role == nil {
		return errors.New("no role is running: start it before delivering a message")
	}
	s.role.HandleMessage(s, from, message)
	return nil
}

// Printf adds a line to the output of the current command.
func (s *Session) Printf(format string, args ...any) {
	s.output = append(s.output, outputPrefix+strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// Now implements [actors.Env].
func (s *Session) Now() messages.Time { return s.now }

// SendMessage implements [actors.Env]. It prints message.
func (s *Session) SendMessage(to messages.Addr, message messages.Message) {
	if name := formatTypeName(message); !s.hiddenNames[name] {
		s.Printf("%s %s %s", to, name, s.formatMessage(message))
	}
}

// RecordEvent implements [actors.Env]. It prints event.
func (s *Session) RecordEvent(event messages.Event) {
	if !s.hiddenNames[event.Kind.String()] {
		s.Printf("event %s %s", event.Kind, s.formatEvent(event))
	}
}

// ComputeRandomValue implements [actors.Env] with seed 0.
func (s *Session) ComputeRandomValue(key actors.Key) uint64 { return actors.ComputeRandomValue(0, key) }

// runScript runs the commands in lines, and returns lines with the actual output in place of the expected output.
func (s *Session) runScript(path string, lines []string) ([]string, error) {
	var transcript []string
	for i, line := range lines {
		if isOutputLine(line) {
			continue
		}
		if err := s.runCommand(line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		transcript = append(transcript, line)
		transcript = append(transcript, s.output...)
		s.output = nil
	}
	return transcript, nil
}

func (s *Session) runCommand(line string) error {
	name, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	if name == "" || strings.HasPrefix(name, "#") {
		return nil
	}
	if name == "repeat" {
		return s.repeatCommand(argument) // Variables are expanded once $i is set.
	}
	argument, err := s.expandVariables(argument)
	if err != nil {
		return err
	}
	switch name {
	case "advance":
		return s.advanceClock(argument)
	case "stall":
		return s.stallRole(argument)
	case "fire":
		return s.fireNamedTimer(argument)
	case "timers":
		s.printTimers()
	case "include":
		return s.includeScript(argument)
	case "define":
		variable, text, _ := strings.Cut(argument, " ")
		s.variables[variable] = text
	case "hide", "show":
		setMembership(s.hiddenNames, argument, name == "hide")
	case "mask":
		setMembership(s.maskedFields, argument, true)
	default:
		return s.runRoleCommand(name, argument)
	}
	return nil
}

// runRoleCommand runs a command of the fixture or, if name is an address, delivers a message from that address.
func (s *Session) runRoleCommand(name, argument string) error {
	if command, ok := s.fixture.Commands[name]; ok {
		return command(s, strings.Fields(argument))
	}
	from, err := messages.ParseAddr(name)
	if err != nil {
		return fmt.Errorf("unknown command %q: %w", name, err)
	}
	message, err := parseMessage(argument)
	if err != nil {
		return err
	}
	return s.DeliverMessage(from, message)
}

func (s *Session) includeScript(name string) error {
	path := resolveScriptPath(name)
	lines, err := readLines(path)
	if err != nil {
		return err
	}
	_, err = s.runScript(path, lines)
	return err
}

func (s *Session) repeatCommand(argument string) error {
	countText, command, _ := strings.Cut(argument, " ")
	count, err := strconv.Atoi(countText)
	if err != nil {
		return fmt.Errorf("repeat count: %w", err)
	}
	for i := 1; i <= count; i++ {
		s.variables["i"] = strconv.Itoa(i)
		if err := s.runCommand(command); err != nil {
			return err
		}
		s.output = nil
	}
	return nil
}

func (s *Session) expandVariables(text string) (string, error) {
	var err error
	expanded := os.Expand(text, func(name string) string {
		value, ok := s.variables[name]
		if !ok {
			err = fmt.Errorf("variable $%s is not defined", name)
		}
		return value
	})
	return expanded, err
}

// setMembership adds each word of names to set, or removes it.
func setMembership(set map[string]bool, names string, isMember bool) {
	for name := range strings.FieldsSeq(names) {
		set[name] = isMember
	}
}
