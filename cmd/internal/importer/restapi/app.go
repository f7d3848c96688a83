package restapi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// numericAppFields lists the fields of AppInfo from which times and usage are read.
var numericAppFields = []string{
	"startedTime", "launchTime", "finishedTime", "elapsedTime", "memorySeconds", "vcoreSeconds",
	"preemptedMemorySeconds", "preemptedVcoreSeconds",
}

// AddApp records the totals of appInfo, an AppInfo object that starts at position, in apps.
func AddApp(apps record.Apps, appInfo Value, position source.Position) error {
	id := appInfo.StringField("id")
	if id == "" {
		return errors.New("this app has no id")
	}
	if err := validateApp(appInfo); err != nil {
		return fmt.Errorf("%s %w", id, err)
	}
	totals := &record.Totals{
		Submission: record.Submission{
			User:       appInfo.StringField("user"),
			Queue:      appInfo.StringField("queue"),
			Label:      NormalizeLabel(appInfo.StringField("appNodeLabelExpression")),
			Type:       strings.ToLower(appInfo.StringField("applicationType")),
			Priority:   int32(min(appInfo.IntField("priority"), math.MaxInt32)),
			SubmitTime: appInfo.IntField("startedTime"),
			LaunchTime: appInfo.IntField("launchTime"),
			EndTime:    appInfo.IntField("finishedTime"),
		},
		HasUsage:               appInfo.HasField("memorySeconds"),
		MemorySeconds:          appInfo.FloatField("memorySeconds"),
		VCoreSeconds:           appInfo.FloatField("vcoreSeconds"),
		PreemptedMemorySeconds: appInfo.FloatField("preemptedMemorySeconds"),
		PreemptedVCoreSeconds:  appInfo.FloatField("preemptedVcoreSeconds"),
		ContainerCount:         appInfo.IntField("totalAllocatedContainers"),
	}
	if totals.EndTime == 0 {
		totals.IsRunning = true
		totals.EndTime = totals.SubmitTime + appInfo.IntField("elapsedTime")
	}
	err := cmp.Or(
		record.CheckTimestamp("its start time", totals.SubmitTime),
		record.CheckTimestamp("its launch time", totals.LaunchTime),
		record.CheckTimestamp("its finish time", totals.EndTime),
	)
	if err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	apps.FindOrAdd(id, position).SetTotals(totals)
	return nil
}

// validateApp returns an error whose text is a predicate, to which the caller adds the subject.
func validateApp(appInfo Value) error {
	hasEndTime := appInfo.HasField("finishedTime") || appInfo.HasField("elapsedTime")
	if appInfo.StringField("queue") == "" || !appInfo.HasField("startedTime") || !hasEndTime {
		return errors.New("lacks its queue, start time or finish time; the record may be truncated")
	}
	for _, name := range numericAppFields {
		text := appInfo.StringField(name)
		if _, err := strconv.ParseInt(text, 10, 64); err != nil && appInfo.HasField(name) && !appInfo.isNumber(name) {
			return fmt.Errorf("has the %s %q, which is not an integer", name, text)
		}
	}
	if appInfo.IntField("startedTime") == 0 {
		return errors.New("has times of 0, which the ResourceManager reports to a user without permission to view " +
			"the app; request the apps as a user in yarn.admin.acl")
	}
	return nil
}

func (v Value) isNumber(fieldName string) bool {
	_, isNumber := v.FindField(fieldName).data.(float64)
	return isNumber
}

// NormalizeLabel returns "" for Hadoop's placeholders <Not set> and <DEFAULT_PARTITION>, and any other label unchanged.
func NormalizeLabel(label string) string {
	if strings.HasPrefix(label, "<") {
		return ""
	}
	return label
}
