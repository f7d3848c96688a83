package explain

import "testing"

func TestWrapTextBreaksOnlyAtSpaces(t *testing.T) {
	const maxWidth = 7
	for text, expected := range map[string]string{
		"":                  "",
		"one two":           "one two",
		"one two three":     "one two\nthree",
		"a root.research b": "a\nroot.research\nb",
		"2 × 2 ×":           "2 × 2 ×",
		"队列 队列":             "队列\n队列",
	} {
		if actual := wrapText(text, maxWidth); actual != expected {
			t.Errorf("wrapText(%q, %d) = %q, expected %q", text, maxWidth, actual, expected)
		}
	}
}
