package explain

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
)

// verbatimPrefix starts a line that must not be wrapped: a formula, a setting, an allocation or a flag.
const verbatimPrefix = "  "

// shellSafePattern matches an argument that needs no quotes in a POSIX shell.
var shellSafePattern = regexp.MustCompile(`^[\w.,=/:%+-]+$`)

// Section is a part of an explanation as plain text. A line that starts with two spaces must not be wrapped.
type Section struct {
	Title string
	Lines []string
}

// FormatSections returns the text that follows the headline. It omits empty sections.
func (e *Explanation) FormatSections() []Section {
	var sections []Section
	addSection := func(title string, lines ...string) {
		if len(lines) > 0 {
			sections = append(sections, Section{Title: title, Lines: lines})
		}
	}
	for i, cause := range e.Causes {
		if i == 0 {
			addSection("Reason: "+cause.Reason, append(cause.formatLines(), e.EarlierReasons...)...)
			for _, mechanism := range e.Mechanisms {
				addSection("Mechanism: "+mechanism.Name, mechanism.formatLines()...)
			}
			addSection("Allocated resources", formatHolders(e.Holders)...)
		} else {
			addSection("Additional reason: "+cause.Reason, cause.formatLines()...)
		}
	}
	if e.PreemptionDetails != nil {
		addSection("Preemption: "+e.Preemption, e.PreemptionDetails.formatLines()...)
	}
	if e.FixResult != nil {
		addSection("Fix", append(formatVerbatim(FormatSetFlags(e.Fix)), e.FixResult.Text)...)
		addSection("The fix in Hadoop's configuration", formatVerbatim(e.FixResult.HadoopChanges)...)
		addSection("Cost of the fix", e.FixResult.Regressions...)
		addSection("Changes that were not selected", e.FixResult.Alternatives...)
	}
	if e.Container != nil {
		addSection("Container history", e.Container.History...)
	}
	addSection("Note", e.Notes...)
	return sections
}

// FormatSetFlags returns a --set flag for each of overrides, sorted by key and quoted for a POSIX shell.
func FormatSetFlags(overrides map[string]string) (flags []string) {
	for _, override := range formatOverrides(overrides) {
		flags = append(flags, "--set "+quoteShellArgument(override))
	}
	return flags
}

func formatVerbatim(lines []string) (prefixed []string) {
	for _, line := range lines {
		prefixed = append(prefixed, verbatimPrefix+line)
	}
	return prefixed
}

func (d *Description) formatLines() []string {
	lines := append([]string{d.Text}, formatVerbatim(d.Formulas)...)
	for _, setting := range d.Settings {
		origin := cmp.Or(setting.String(), "default")
		lines = append(lines, fmt.Sprintf("%s%s = %s  (%s)", verbatimPrefix, setting.Key, setting.Value, origin))
	}
	return lines
}

func formatHolders(holders []ResourceHolder) []string {
	var lines []string
	for _, holder := range holders {
		owner := formatApp(holder.App, holder.Queue, holder.User)
		if holder.OtherAppCount > 0 {
			owner = textformat.FormatCount(holder.OtherAppCount, "other app")
		}
		containers := textformat.FormatCount(holder.ContainerCount, "container")
		lines = append(lines, fmt.Sprintf("%s%s in %s: %s", verbatimPrefix, holder.Amount, containers, owner))
	}
	return lines
}

func quoteShellArgument(argument string) string {
	if shellSafePattern.MatchString(argument) {
		return argument
	}
	return "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
}

// Print writes the explanation to w, wrapped for a terminal.
func (e *Explanation) Print(w io.Writer) error {
	const (
		lineWidth = 100
		indent    = "  "
	)
	text := wrapText(textformat.QuoteUnprintable(e.Headline), lineWidth) + "\n"
	for _, section := range e.FormatSections() {
		text += "\n" + section.Title + "\n"
		for _, line := range section.Lines {
			if content, isVerbatim := strings.CutPrefix(line, verbatimPrefix); isVerbatim {
				line = verbatimPrefix + textformat.QuoteUnprintable(content)
			} else {
				line = wrapText(textformat.QuoteUnprintable(line), lineWidth-len(indent))
			}
			text += indent + strings.ReplaceAll(line, "\n", "\n"+indent) + "\n"
		}
	}
	_, err := io.WriteString(w, text)
	return err
}
