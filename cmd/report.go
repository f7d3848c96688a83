package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/report"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/table"
)

type reportFlags struct {
	extensions    Extensions
	exportFormats []string
	explainCount  uint16
}

func newReportCommand(extensions Extensions) *cobra.Command {
	f := reportFlags{extensions: extensions}
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Render a run as a single HTML file, DIR/report.html",
		Example: `  yarnlab sim examples/checkpoint.yaml --out out && yarnlab report out
  yarnlab report out --export csv,parquet`,
		Args: addUsageToError(cobra.ExactArgs(1)),
		RunE: f.runCommand,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.exportFormats, "export", nil,
		"also write the apps, the queue time series and the containers as tables (`csv,parquet`)")
	flags.Uint16Var(&f.explainCount, "explain", 0,
		"explain the `N` longest waits in full, which simulates the run again "+
			"(default 20, or 0 above 500,000 containers)")
	return cmd
}

func (f *reportFlags) runCommand(cmd *cobra.Command, args []string) error {
	options := report.Options{Kinds: f.extensions.Kinds, OnWarning: func(err error) { printWarning(cmd, err) }}
	if cmd.Flags().Changed("explain") {
		options.ExplainCount = new(int(f.explainCount))
	}
	for _, name := range f.exportFormats {
		format, err := table.ParseFormat(name)
		if err != nil {
			return err
		}
		options.ExportFormats = append(options.ExportFormats, format)
	}
	writtenPaths, err := report.WriteFiles(cmd.Context(), args[0], options)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(writtenPaths, "\n"))
	return err
}
