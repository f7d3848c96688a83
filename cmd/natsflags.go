package cmd

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster/live"
)

const tokenEnvironmentVariable = "NATS_TOKEN"

// connectionFlags select a NATS server and the credentials for it.
type connectionFlags struct {
	options live.ConnectionOptions
	token   tokenFlags
}

func (f *connectionFlags) registerFlags(cmd *cobra.Command, defaultURL string) {
	flags := cmd.Flags()
	flags.StringVar(&f.options.URL, "nats", defaultURL, "`URL` of a NATS server; it may contain a user and password")
	f.token.registerFlags(cmd, "`FILE` that contains the token")
	flags.StringVar(&f.options.CredentialsFile, "nats-creds", "", "credentials `FILE` of a NATS user")
	flags.StringVar(&f.options.CAFile, "nats-ca", "", "`FILE` of trusted certificate authorities for TLS")
	flags.StringVar(&f.options.CertificateFile, "nats-cert", "", "`FILE` of the client's TLS certificate")
	flags.StringVar(&f.options.KeyFile, "nats-key", "", "`FILE` of that certificate's private key")
}

// buildOptions ignores $NATS_TOKEN if there is no URL, because a private server generates its own token.
func (f *connectionFlags) buildOptions() (options live.ConnectionOptions, err error) {
	options = f.options
	if options.URL != "" || f.token != (tokenFlags{}) {
		options.Token, err = f.token.readToken()
	}
	return options, err
}

// registerRunNameFlag registers --run, which every process of a live run has.
func registerRunNameFlag(cmd *cobra.Command, runName *string, defaultName string) {
	cmd.Flags().StringVar(runName, "run", defaultName, "`NAME` that distinguishes this run from others on the server")
}

// tokenFlags give the authorization token of a NATS server.
type tokenFlags struct {
	token string
	path  string
}

func (f *tokenFlags) registerFlags(cmd *cobra.Command, fileFlagUsage string) {
	cmd.Flags().StringVar(&f.token, "nats-token", "",
		"the server's `TOKEN` (default $"+tokenEnvironmentVariable+", which other users cannot read)")
	cmd.Flags().StringVar(&f.path, "nats-token-file", "", fileFlagUsage)
	cmd.MarkFlagsMutuallyExclusive("nats-token", "nats-token-file")
}

// readToken returns the token from a flag or, if neither flag is set, from the environment.
func (f *tokenFlags) readToken() (string, error) {
	if f.path != "" {
		return readTokenFile(f.path)
	}
	return cmp.Or(f.token, os.Getenv(tokenEnvironmentVariable)), nil
}
