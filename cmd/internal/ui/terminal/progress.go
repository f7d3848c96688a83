// Package terminal formats runs for the command line: progress bars, the summary table, the report of a chaos test,
// and events as JSON lines. Of this module, it may import anything below cmd.
package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	redrawInterval = 150 * time.Millisecond
	barStepCount   = 1000
	barWidth       = 32
)

// StartRunProgressBar draws the progress of a run that ends when appCount applications have ended or at timeLimit,
// whichever comes first. The run must pass its events to onEvent, which is nil if w cannot show a bar.
func StartRunProgressBar(
	w io.Writer, appCount int, timeLimit messages.Time,
) (onEvent func(messages.Event), stop func()) {
	if !supportsProgressBar(w) {
		return nil, func() {}
	}
	progress := &runProgress{appCount: appCount, timeLimit: timeLimit}
	return progress.addEvent, startProgressBar(w, progress.readProgress)
}

// runProgress is written by a run and read concurrently by its progress bar.
type runProgress struct {
	appCount      int
	timeLimit     messages.Time
	now           atomic.Int64 // Updated at most once per emulated second.
	endedAppCount atomic.Int64
}

func (p *runProgress) addEvent(event messages.Event) {
	if event.Time >= p.now.Load()+messages.Second {
		p.now.Store(event.Time)
	}
	if event.Kind == messages.EventFinish || event.Kind == messages.EventReject {
		p.endedAppCount.Add(1)
	}
}

func (p *runProgress) readProgress() (fraction float64, label string) {
	now := p.now.Load()
	endedAppCount := p.endedAppCount.Load()
	appFraction := float64(endedAppCount) / float64(max(p.appCount, 1))
	timeFraction := float64(now) / float64(max(p.timeLimit, 1))
	elapsed := textformat.FormatDuration(float64(now / messages.Second))
	label = fmt.Sprintf("%s emulated, %d of %d apps ended", elapsed, endedAppCount, p.appCount)
	return max(appFraction, timeFraction), label
}

// ExperimentProgressBar shows how many runs of an experiment have finished. It is drawn from the first call of
// SetProgress, so that it does not overwrite the warnings that precede the runs.
type ExperimentProgressBar struct {
	// Output receives the bar if it is a terminal.
	Output io.Writer
	// FinalLabel, if not empty, replaces the counts when every run has finished.
	FinalLabel string

	finishedCount atomic.Int64
	stop          func() // Nil until the first call of SetProgress.
}

// SetProgress is a callback for cluster.Runner.OnProgress.
func (b *ExperimentProgressBar) SetProgress(finishedCount, totalCount int) {
	b.finishedCount.Store(int64(finishedCount))
	if b.stop == nil && supportsProgressBar(b.Output) {
		b.stop = startProgressBar(b.Output, func() (float64, string) { return b.readProgress(totalCount) })
	}
}

func (b *ExperimentProgressBar) readProgress(totalCount int) (fraction float64, label string) {
	finishedCount := int(b.finishedCount.Load())
	if finishedCount >= totalCount && b.FinalLabel != "" {
		return 1, b.FinalLabel
	}
	return float64(finishedCount) / float64(totalCount), fmt.Sprintf("%d of %d runs", finishedCount, totalCount)
}

// Stop erases the bar.
func (b *ExperimentProgressBar) Stop() {
	if b.stop != nil {
		b.stop()
	}
}

func supportsProgressBar(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

// startProgressBar draws a progress bar on w until stop is called, which erases it. It polls readProgress for the
// completed fraction, from 0 to 1, and a label. It draws nothing if stop is called before the first redraw interval
// has elapsed.
func startProgressBar(w io.Writer, readProgress func() (fraction float64, label string)) (stop func()) {
	stopped := make(chan struct{})
	var drawLoop sync.WaitGroup
	drawLoop.Go(func() {
		select {
		case <-stopped:
		case <-time.After(redrawInterval):
			drawUntilStopped(w, readProgress, stopped)
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		drawLoop.Wait()
	})
}

func drawUntilStopped(w io.Writer, readProgress func() (float64, string), stopped <-chan struct{}) {
	labelDecorator := decor.Any(func(decor.Statistics) string {
		_, label := readProgress()
		return label
	})
	renderer := mpb.New(mpb.WithOutput(w), mpb.WithRefreshRate(redrawInterval))
	bar := renderer.AddBar(barStepCount, mpb.BarWidth(barWidth), mpb.AppendDecorators(labelDecorator))
	ticker := time.NewTicker(redrawInterval)
	defer ticker.Stop()
	for {
		fraction, _ := readProgress()
		// The last step is never reached, because mpb leaves a completed bar on the screen.
		bar.SetCurrent(min(int64(fraction*barStepCount), barStepCount-1))
		select {
		case <-ticker.C:
		case <-stopped:
			bar.Abort(true)
			renderer.Wait()
			return
		}
	}
}
