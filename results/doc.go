// Package results defines what runs and experiments return: the [Summary] and [ResourceUsage] of one run, the
// [Comparison] of variants, and the [TuningResult] of a search. Each type is plain data, and its JSON encoding is what
// the command line prints.
//
// It imports no other yarnlab package.
package results
