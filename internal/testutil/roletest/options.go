package roletest

import (
	"flag"
	"fmt"
	"io"

	"github.com/yarnlab/yarnlab/messages"
)

// Options parses the arguments of a [Command], which are written as command-line flags.
type Options struct{ *flag.FlagSet }

// NewOptions returns an empty set of options.
func NewOptions() Options {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return Options{FlagSet: flags}
}

// AddDuration defines the option name, whose value is stored in target as emulated milliseconds.
func (o Options) AddDuration(target *messages.Duration, name string) {
	o.Func(name, "", func(text string) (err error) {
		*target, err = ParseDuration(text)
		return err
	})
}

// ParseArgs parses args, all of which must be options.
func (o Options) ParseArgs(args []string) error {
	if err := o.Parse(args); err != nil {
		return err
	}
	if o.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: expected an option such as -name=value", o.Arg(0))
	}
	return nil
}
