package explain

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// wrapText replaces spaces in text by newlines, so that no line is wider than maxWidth terminal columns. A word that is
// wider than that is not split, because it may be a name that the user copies.
func wrapText(text string, maxWidth int) string {
	var wrapped strings.Builder
	lineWidth := 0
	for i, word := range strings.Split(text, " ") {
		wordWidth := runewidth.StringWidth(word)
		switch {
		case i == 0:
		case lineWidth+1+wordWidth > maxWidth:
			wrapped.WriteByte('\n')
			lineWidth = 0
		default:
			wrapped.WriteByte(' ')
			lineWidth++
		}
		wrapped.WriteString(word)
		lineWidth += wordWidth
	}
	return wrapped.String()
}
