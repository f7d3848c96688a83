package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/explain"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
)

const (
	defaultExplainCount = 20
	longWaitThresholdS  = 30
	// maxContainersToExplain is the size of the largest run that is explained by default. An explanation simulates the
	// run again, which takes a few seconds at this size.
	maxContainersToExplain = 500_000
)

// explanationList holds the full explanations for the applications that waited longest.
type explanationList struct {
	Apps []appExplanation `json:"apps"`
	// OmissionReason says why Apps is empty although some applications had long waits.
	OmissionReason string `json:"missing"`
}

// appExplanation explains the longest wait of one application.
type appExplanation struct {
	App      string               `json:"app"`
	Reason   string               `json:"reason"`
	Fix      []string             `json:"fix,omitempty"` // As --set flags.
	Headline string               `json:"headline"`
	Sections []explanationSection `json:"sections"`
}

// explanationSection is one titled part of an explanation. An indented line is a formula, a setting or a command.
type explanationSection struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

// explainLongWaits explains up to *explainCount applications. If explainCount is nil, it explains defaultExplainCount,
// unless the run exceeds maxContainersToExplain. The list is valid even if the error is not nil.
func explainLongWaits(
	ctx context.Context, directory *rundir.Directory, aggregator *timeline.Aggregator, explainCount *int,
	kinds map[string]am.Kind,
) (*explanationList, error) {
	runSummary := aggregator.BuildSummary()
	list := &explanationList{Apps: []appExplanation{}}
	maxCount := defaultExplainCount
	if explainCount != nil {
		maxCount = *explainCount
	}
	appNames := selectLongestWaitingApps(aggregator.ListApps(runSummary), maxCount)
	if len(appNames) == 0 {
		return list, nil
	}
	if explainCount == nil && runSummary.Totals.Granted > maxContainersToExplain {
		list.OmissionReason = "Full explanations are omitted, because simulating a run of this size again is slow. " +
			"To explain 10 waits, add --explain 10."
		return list, nil
	}
	explanations, err := explain.ExplainLongestWaits(ctx, directory, appNames, kinds)
	if err != nil {
		list.OmissionReason = "Full explanations are unavailable; run yarnlab explain to see the error."
		return list, fmt.Errorf("the report has no full explanations: %w", err)
	}
	for i, explanation := range explanations {
		entry := appExplanation{
			App:      appNames[i],
			Reason:   explanation.Reason,
			Fix:      explain.FormatSetFlags(explanation.Fix),
			Headline: explanation.Headline,
			Sections: []explanationSection{},
		}
		for _, section := range explanation.FormatSections() {
			entry.Sections = append(entry.Sections, explanationSection(section))
		}
		list.Apps = append(list.Apps, entry)
	}
	return list, nil
}

// selectLongestWaitingApps sorts apps by descending total wait, and returns up to maxCount names. An application that
// is still waiting at the end qualifies even below longWaitThresholdS, because a stalled run ends immediately.
func selectLongestWaitingApps(apps []timeline.App, maxCount int) (names []string) {
	slices.SortStableFunc(apps, func(a, b timeline.App) int { return cmp.Compare(b.TotalWaitS, a.TotalWaitS) })
	for _, app := range apps {
		if len(names) < maxCount && (app.TotalWaitS >= longWaitThresholdS || app.Waiting != nil) {
			names = append(names, app.Name)
		}
	}
	return names
}
