package results

// ComputeJobTimeError returns simulated / observed job time - 1 for app, an element of s.Apps. ok is false if app has
// no observed time, or if the run ended before app had exceeded it.
//
// An application that failed or was rejected has the error -1, because none of its job was reproduced. One that is
// unfinished counts with its time so far, which is a lower bound.
func (s *Summary) ComputeJobTimeError(app *App) (relativeError float64, ok bool) {
	switch {
	case app.ObservedJobS <= 0:
		return 0, false
	case app.State == StateFailed || app.State == StateRejected:
		return -1, true
	case app.FinishS != nil:
		return (*app.FinishS-app.SubmitS)/app.ObservedJobS - 1, true
	}
	relativeError = (s.EndS-app.SubmitS)/app.ObservedJobS - 1
	return relativeError, relativeError > 0
}
