package replay

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
)

// The bit sizes of the integers in a step. A time or a custom resource amount is a Java long, but is limited so that
// sums of them cannot overflow.
const (
	intBits  = 32
	longBits = 48
)

// parsedStep is a step split into its command, positional arguments and KEY=VALUE options. The functions that interpret
// its fields store the first error in err and return zero values.
type parsedStep struct {
	command string
	args    []string
	options map[string]string // The values are unescaped.
	err     error
}

// parseStep splits text at white space. It returns nil for a blank line or a comment.
func parseStep(text string) *parsedStep {
	fields := strings.Fields(text)
	if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
		return nil
	}
	step := &parsedStep{command: fields[0]}
	for _, field := range fields[1:] {
		key, value, isOption := strings.Cut(field, "=")
		if !isOption {
			step.args = append(step.args, field)
			continue
		}
		if step.options == nil {
			step.options = map[string]string{}
		}
		step.options[key] = unescapeName(value)
	}
	return step
}

// escapeName percent-encodes name, if necessary, so that it is one positional argument of a step.
func escapeName(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '=' || r == '%' }) {
		return name
	}
	return strings.ReplaceAll(url.PathEscape(name), "=", "%3D")
}

// unescapeName inverts escapeName. Text that is not validly encoded is returned unchanged.
func unescapeName(text string) string {
	if name, err := url.PathUnescape(text); err == nil {
		return name
	}
	return text
}

// recordError sets s.err, unless it is set already.
func (s *parsedStep) recordError(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *parsedStep) parseInt(text string, bitSize int) int64 {
	value, err := strconv.ParseInt(text, 10, bitSize)
	if err != nil {
		s.recordError("%q is not an integer of at most %d bits", text, bitSize)
		return 0
	}
	return value
}

// parseResource parses MB,VCORES[,NAME:AMOUNT...]. Each NAME must be in customTypes.
func (s *parsedStep) parseResource(text string, customTypes []string) messages.Resources {
	parts := strings.Split(text, ",")
	if len(parts) < 2 {
		s.recordError("%q is not a size of the form MB,VCORES, such as 1024,1", text)
		return messages.Resources{}
	}
	resource := messages.Resources{MemoryMB: s.parseInt(parts[0], intBits), VCores: s.parseInt(parts[1], intBits)}
	for _, part := range parts[2:] {
		name, amount, _ := strings.Cut(part, ":")
		if index := slices.Index(customTypes, name); index >= 0 {
			resource.Custom[index] = s.parseInt(amount, longBits)
		} else {
			s.recordError("resource type %q is not declared in yarn.resource-types", name)
		}
	}
	return resource
}

// formatResource inverts parseResource. It omits the custom types whose amount is 0.
func formatResource(resource messages.Resources, customTypes []string) string {
	text := fmt.Sprintf("%d,%d", resource.MemoryMB, resource.VCores)
	for i, name := range customTypes {
		if resource.Custom[i] != 0 {
			text += fmt.Sprintf(",%s:%d", name, resource.Custom[i])
		}
	}
	return text
}

// resolveName returns byName[name]. If that is nil, it records an error in step that describes name as a kind.
func resolveName[T any](step *parsedStep, kind string, byName map[string]*T, name string) *T {
	value := byName[name]
	if value == nil {
		step.recordError("unknown %s %s", kind, name)
	}
	return value
}

// resolveNames calls resolveName for each of names. It returns nil if any is unknown.
func resolveNames[T any](step *parsedStep, kind string, byName map[string]*T, names []string) []*T {
	values := make([]*T, len(names))
	for i, name := range names {
		values[i] = resolveName(step, kind, byName, name)
		if values[i] == nil {
			return nil
		}
	}
	return values
}
