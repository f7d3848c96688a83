package cmd

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/importer"
)

// importGCPercent keeps the peak memory of a large import close to its live data. Most of that has no pointers, so a
// collection is cheap.
const importGCPercent = 30

func newImportCommand() *cobra.Command {
	var options importer.Options
	cmd := &cobra.Command{
		Use:   "import SOURCE... --out DIR",
		Short: "Create a scenario from a real cluster",
		Long: `Write DIR/scenario.yaml with the nodes, queues and apps of a cluster, and list the estimated values.
A SOURCE is a ResourceManager's URL, a saved response of its REST API, its log, its configuration, a MapReduce job
history, a Spark event log, or a directory of such files.`,
		Example: `  yarnlab import http://rm.example.com:8088 --from 24h --out yesterday
  yarnlab import /etc/hadoop/conf nodes.json /var/log/hadoop-yarn history/ spark-events/ --out mine`,
		Args: addUsageToError(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer debug.SetGCPercent(debug.SetGCPercent(importGCPercent))
			options.Sources = args
			result, err := importer.ImportCluster(cmd.Context(), options)
			if err != nil {
				return err
			}
			return result.WriteText(cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.OutputDirectory, "out", "", "write scenario.yaml to `DIR`")
	flags.Var(importer.TimeFlag{Time: &options.From}, "from",
		"import only the work from this time on: a date, a date and time, or a duration before now")
	flags.Var(importer.TimeFlag{Time: &options.To}, "to", "import only apps that started before this time")
	flags.BoolVar(&options.Anonymize, "anonymize", false, "replace the names of apps, users, queues, racks and labels")
	flags.StringVar(&options.Client.CAFile, "ca-file", "", "also trust the certificates in this PEM `FILE`")
	flags.StringVar(&options.Client.TokenFile, "token-file", "", "send the bearer token in this `FILE`")
	_ = cmd.MarkFlagRequired("out") // This fails only for an undefined flag.
	return cmd
}
