package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

const defaultScenarioPath = "scenario.yaml"

type initFlags struct {
	printSchema bool
}

func newInitCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented scenario template",
		Long: `Write a commented scenario to FILE (default scenario.yaml). Write its JSON Schema to the same
directory, for completion and validation in editors. An existing scenario is never overwritten.`,
		Args: addUsageToError(cobra.MaximumNArgs(1)),
		RunE: f.runCommand,
	}
	cmd.Flags().BoolVar(&f.printSchema, "schema", false, "print the JSON Schema, and write no file")
	return cmd
}

func (f *initFlags) runCommand(cmd *cobra.Command, args []string) error {
	if f.printSchema {
		_, err := cmd.OutOrStdout().Write(scenario.GenerateJSONSchema())
		return err
	}
	path := defaultScenarioPath
	if len(args) > 0 {
		path = args[0]
	}
	writtenPath, err := scenario.WriteTemplate(path)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Wrote %s. Try: yarnlab run %[1]s\n", writtenPath)
	return nil
}
