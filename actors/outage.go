package actors

import "github.com/yarnlab/yarnlab/messages"

// Outage tracks whether a role is down because of an injected crash. Overlapping crashes merge into one outage.
//
// It starts timers whose message is the *Outage itself. The role passes them to [Outage.HandleTimer].
type Outage struct {
	IsDown       bool
	lastCrashSeq uint64
	endTime      messages.Time
}

// HandleCrash acknowledges crash and starts or extends the outage. It returns false for a duplicate or stale crash.
func (o *Outage) HandleCrash(env Env, from messages.Addr, crash *messages.Crash) bool {
	env.SendMessage(from, &messages.Ack{Seq: crash.Seq})
	if crash.Seq <= o.lastCrashSeq {
		return false
	}
	o.IsDown = true
	o.lastCrashSeq = crash.Seq
	o.endTime = max(o.endTime, crash.Until, env.Now())
	if o.endTime < messages.Never {
		env.StartTimer(o.endTime-env.Now(), o)
	}
	return true
}

// HandleTimer ends the outage if its end time has been reached, and reports whether the role must restart now.
func (o *Outage) HandleTimer(env Env) bool {
	if !o.IsDown || env.Now() < o.endTime {
		return false
	}
	o.IsDown = false
	return true
}
