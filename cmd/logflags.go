package cmd

import (
	"fmt"
	"os"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

// logFlags configure the log that a process writes to standard error.
type logFlags struct {
	level string
}

func (f *logFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.level, "log-level", "info", "minimum log `LEVEL`: debug, info, warn or error")
}

func (f *logFlags) newLogger(cmd *cobra.Command) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(f.level)
	if err != nil {
		return zerolog.Nop(), fmt.Errorf("--log-level must be debug, info, warn or error, got %q", f.level)
	}
	console := zerolog.ConsoleWriter{
		Out:        cmd.ErrOrStderr(),
		TimeFormat: time.TimeOnly,
		NoColor:    !isatty.IsTerminal(os.Stderr.Fd()) || os.Getenv("NO_COLOR") != "",
	}
	return zerolog.New(console).Level(level).With().Timestamp().Logger(), nil
}
