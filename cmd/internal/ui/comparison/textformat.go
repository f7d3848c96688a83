package comparison

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

const (
	columnPadding     = 2
	significantDigits = 3
	maxDecimals       = 6
)

// textBuffer collects terminal output. It aligns the cells of consecutive lines in columns, and quotes unprintable
// characters, so that a name from the input cannot inject terminal escape sequences.
type textBuffer struct {
	content bytes.Buffer
	columns *tabwriter.Writer // Writes to content.
}

func newTextBuffer() *textBuffer {
	buffer := &textBuffer{}
	buffer.columns = tabwriter.NewWriter(&buffer.content, 0, 0, columnPadding, ' ', 0)
	return buffer
}

func (b *textBuffer) addLine(cells ...string) {
	for i, cell := range cells {
		cells[i] = textformat.QuoteUnprintable(cell)
	}
	_, _ = fmt.Fprintln(b.columns, strings.Join(cells, "\t")) // A write to a bytes.Buffer cannot fail.
}

func (b *textBuffer) addLines(lines []string) {
	for _, line := range lines {
		b.addLine(line)
	}
}

// writeTo writes the aligned lines to w, without trailing spaces.
func (b *textBuffer) writeTo(w io.Writer) error {
	if err := b.columns.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(b.content.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// formatNumber rounds value to significantDigits, but keeps every digit of the integer part and at most maxDecimals
// decimals. It inserts thousands separators.
func formatNumber[N ~float64](number N) string {
	value := float64(number)
	switch {
	case math.IsNaN(value):
		return "?"
	case math.IsInf(value, 1):
		return "∞"
	case math.IsInf(value, -1):
		return "-∞"
	}
	decimals := 0
	if value != 0 {
		exponent := int(math.Floor(math.Log10(math.Abs(value))))
		decimals = min(max(significantDigits-1-exponent, 0), maxDecimals)
	}
	scale := math.Pow10(decimals)
	return humanize.Commaf(math.Round(value*scale)/scale + 0) // Adding zero converts -0 to 0.
}

func formatSignedNumber[N ~float64](value N) string {
	if value > 0 {
		return "+" + formatNumber(value)
	}
	return formatNumber(value)
}

// formatInterval returns the signed limits of the confidence interval of change, or "" if it has none.
func formatInterval(change results.Estimate) string {
	if change.Low == nil {
		return ""
	}
	return formatSignedNumber(*change.Low) + " to " + formatSignedNumber(*change.High)
}
