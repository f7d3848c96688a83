package liveruntime

import (
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/messages"
)

func TestAutoPacerConvergesOnSustainableSpeed(t *testing.T) {
	for _, sustainableSpeed := range []float64{0.2, 5, 3000} {
		pacer := newAutoPacer(messages.Second)
		var now float64
		wallTime := time.Unix(0, 0)
		pacer.startInterval(0, wallTime)
		for tick := range 200 {
			if pacer.speed > sustainableSpeed {
				pacer.lateness.AddValue(messages.Second)
			}
			now += min(pacer.speed, sustainableSpeed) * float64(tickInterval.Milliseconds())
			wallTime = wallTime.Add(tickInterval)
			pacer.adjustSpeed(messages.Time(now), wallTime)
			if tick > 20 && (pacer.speed < sustainableSpeed/2 || pacer.speed > sustainableSpeed*2) {
				t.Fatalf("speed %g at tick %d, expected about %g", pacer.speed, tick, sustainableSpeed)
			}
		}
	}
}
