package live

// ConnectionOptions holds the address of a NATS server and the credentials for it.
type ConnectionOptions struct {
	// URL is one URL or a comma-separated list. A URL may contain a user and password.
	URL string
	// Token is the server's authorization token.
	Token string
	// CredentialsFile is the path of a NATS user's JWT and NKey seed.
	CredentialsFile string
	// CAFile is the path of the certificate authorities that verify the server's certificate.
	CAFile string
	// CertificateFile and KeyFile are the paths of the client's TLS certificate and private key.
	CertificateFile, KeyFile string
}

// ConnectionInfo is what an external ApplicationMaster needs to connect to a run. It is the content of nats.json in the
// run directory.
type ConnectionInfo struct {
	// URL is the NATS server's URL. It contains the token, if there is one.
	URL string `json:"url"`
	// Subject is the prefix of all NATS subjects of the run.
	Subject string `json:"subject"`
}
