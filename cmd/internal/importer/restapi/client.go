package restapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	restAPIPath = "/ws/v1/cluster"
	// knoxAPIPath is restAPIPath behind Apache Knox, which serves /ws as /gateway/TOPOLOGY/resourcemanager.
	knoxAPIPath     = "/v1/cluster"
	knoxServicePath = "/resourcemanager"

	requestTimeout  = 5 * time.Minute
	defaultPageSize = 1000
)

// webUIPages lists the pages below /cluster in the ResourceManager's web UI.
var webUIPages = []string{"", "app", "appattempt", "apps", "cluster", "nodelabels", "nodes", "scheduler"}

// ClientOptions configures FetchCluster.
type ClientOptions struct {
	// CAFile is a PEM file with certificates to trust in addition to the system's.
	CAFile string
	// TokenFile is a file that contains a bearer token.
	TokenFile string
	// PageSize is the maximum number of applications per request, or 0 for defaultPageSize.
	PageSize int
}

// client reads a ResourceManager's REST API into responses. It sends only GET requests.
type client struct {
	responses  *Responses
	httpClient *http.Client
	baseURL    *url.URL // That of the resource "cluster".
	token      string
	pageSize   int
}

// startTimeRange is an inclusive range of Unix timestamps in milliseconds.
type startTimeRange struct{ first, last int64 }

// statusError is a response whose status is not 200.
type statusError struct{ code int }

func (e statusError) Error() string {
	hint := "check that this is the ResourceManager's web address, usually on port 8088"
	if e.code == http.StatusUnauthorized || e.code == http.StatusForbidden {
		hint = "use --token-file, add ?user.name=NAME to the URL or, with Kerberos, " +
			"save the responses with `curl --negotiate -u :` and import those files"
	}
	return fmt.Sprintf("the server returned %d %s; %s", e.code, http.StatusText(e.code), hint)
}

// FetchCluster reads the ResourceManager at rawURL, which may include the path of an API resource or of a page of the
// web UI. It returns the optional resources that the server does not provide.
func (r *Responses) FetchCluster(
	ctx context.Context, rawURL string, options ClientOptions,
) (missingResources []string, err error) {
	c, err := newClient(r, rawURL, options)
	if err != nil {
		return nil, err
	}
	defer c.httpClient.CloseIdleConnections()
	for _, resource := range []string{"scheduler", "nodes"} {
		if err := c.fetchResource(ctx, resource, nil, r.addApp); err != nil {
			return nil, err
		}
	}
	for _, resource := range []string{"info", "get-node-labels"} {
		err := c.fetchResource(ctx, resource, nil, r.addApp)
		if _, isStatusError := errors.AsType[statusError](err); isStatusError {
			missingResources = append(missingResources, resource)
		} else if err != nil && !errors.Is(err, ErrUnknownResponse) { // Without labels, the response is {}.
			return nil, err
		}
	}
	// Every application is fetched, because one that started long ago may still have run in the selected time range.
	return missingResources, c.fetchApps(ctx, startTimeRange{last: math.MaxInt64})
}

func newClient(responses *Responses, rawURL string, options ClientOptions) (*client, error) {
	serverURL, err := url.Parse(rawURL)
	if err != nil {
		// The *url.Error is unwrapped because it quotes the URL, which may contain credentials.
		return nil, source.Errorf(source.Position{}, "a source is not a valid URL: %w", errors.Unwrap(err))
	}
	serverURL.Path = findAPIPath(serverURL.Path)
	c := &client{responses: responses, baseURL: serverURL, pageSize: cmp.Or(options.PageSize, defaultPageSize)}
	c.httpClient, err = newHTTPClient(options.CAFile)
	if err != nil || options.TokenFile == "" {
		return c, err
	}
	c.token, err = readToken(options.TokenFile)
	return c, err
}

// findAPIPath returns the path of the resource "cluster" on a server whose URL has path. It keeps a proxy's prefix.
func findAPIPath(path string) string {
	if index := strings.LastIndex(path, knoxAPIPath); index >= 0 {
		return path[:index] + knoxAPIPath
	}
	path = strings.TrimRight(path, "/")
	if strings.HasSuffix(path, knoxServicePath) && strings.Contains(path, "/gateway/") {
		return path + knoxAPIPath
	}
	// A prefix may contain /cluster/ too, as the name of a Knox topology.
	for index := range len(path) {
		remainder, isUnderCluster := strings.CutPrefix(path[index:]+"/", "/cluster/")
		page, _, _ := strings.Cut(remainder, "/")
		if isUnderCluster && slices.Contains(webUIPages, page) {
			return path[:index] + restAPIPath
		}
	}
	return path + restAPIPath
}

func newHTTPClient(caFile string) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if caFile == "" {
		return &http.Client{Transport: transport}, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, source.WrapWithPosition(source.Position{File: "--ca-file"}, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, source.Errorf(source.Position{File: caFile}, "contains no certificate in PEM format")
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return &http.Client{Transport: transport}, nil
}

func readToken(path string) (string, error) {
	text, err := (&source.FileSet{}).ReadText(path)
	if err != nil {
		return "", source.WrapWithPosition(source.Position{File: "--token-file"}, err)
	}
	words := strings.Fields(string(text))
	if len(words) != 1 {
		return "", source.Errorf(source.Position{File: path}, "expected one bearer token, found %d words", len(words))
	}
	return words[0], nil
}

// fetchApps reads the applications that started within startTimes. The API has a limit parameter, but no offset and no
// defined order, so a range that fills a page is split at the page's median start time and fetched recursively.
func (c *client) fetchApps(ctx context.Context, startTimes startTimeRange) error {
	parameters := map[string]int64{"startedTimeBegin": startTimes.first, "startedTimeEnd": startTimes.last}
	if startTimes.first < startTimes.last { // A single millisecond cannot be split, so it is fetched without a limit.
		parameters["limit"] = int64(c.pageSize)
	}
	var pageStartTimes []int64
	err := c.fetchResource(ctx, "apps", parameters, func(appInfo Value, position source.Position) error {
		pageStartTimes = append(pageStartTimes, appInfo.IntField("startedTime"))
		return c.responses.addApp(appInfo, position)
	})
	if err != nil || len(pageStartTimes) != c.pageSize || startTimes.first == startTimes.last {
		return err
	}
	slices.Sort(pageStartTimes)
	if pageStartTimes[0] < startTimes.first || pageStartTimes[c.pageSize-1] > startTimes.last {
		return source.Errorf(source.Position{File: c.baseURL.Host},
			"the server ignores startedTimeBegin and startedTimeEnd, so its apps cannot be paginated; "+
				"save its response and import that file")
	}
	median := pageStartTimes[c.pageSize/2]
	for _, subrange := range []startTimeRange{
		{first: startTimes.first, last: median - 1},
		{first: median, last: median},
		{first: median + 1, last: startTimes.last},
	} {
		if subrange.first > subrange.last {
			continue
		}
		if err := c.fetchApps(ctx, subrange); err != nil {
			return err
		}
	}
	return nil
}

// fetchResource requests resource with the query parameters, and records the response.
func (c *client) fetchResource(
	ctx context.Context, resource string, parameters map[string]int64, handleApp appHandler,
) error {
	requestURL := c.baseURL.JoinPath(resource)
	query := c.baseURL.Query()
	for name, value := range parameters {
		query.Set(name, strconv.FormatInt(value, 10))
	}
	requestURL.RawQuery = query.Encode()
	// Error messages omit the user information and the query, which may contain credentials.
	redactedURL := url.URL{Scheme: requestURL.Scheme, Host: requestURL.Host, Path: requestURL.Path}
	position := source.Position{File: redactedURL.String()}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.sendRequest(ctx, requestURL)
	if err != nil {
		return source.WrapWithPosition(position, err)
	}
	defer func() { _ = body.Close() }()
	return source.WrapWithPosition(position, c.responses.streamJSON(position.File, body, handleApp))
}

// sendRequest returns the body of a successful response. net/http does not forward the token if the server redirects to
// another host.
func (c *client) sendRequest(ctx context.Context, requestURL *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, requestURL.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.httpClient.Do(request)
	if _, isUntrusted := errors.AsType[x509.UnknownAuthorityError](err); isUntrusted {
		return nil, fmt.Errorf("%w; pass the authority's certificate with --ca-file", errors.Unwrap(err))
	}
	if err != nil {
		return nil, errors.Unwrap(err) // The *url.Error quotes the full URL.
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, statusError{code: response.StatusCode}
	}
	return response.Body, nil
}
