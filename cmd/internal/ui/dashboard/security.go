package dashboard

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/peercred"
)

const maxRequestBodyBytes = 64 << 10

// splitAddress splits HOST:PORT, :PORT or PORT. A missing host means loopback, whereas net.Listen would use every
// interface.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	return cmp.Or(host, "127.0.0.1"), port
}

// formatServerURL returns a URL for boundAddress that a local browser can open.
func formatServerURL(boundAddress net.TCPAddr) string {
	if boundAddress.IP.IsUnspecified() {
		boundAddress.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + boundAddress.String()
}

// addCrossSiteProtection wraps handler so that a page of another origin can neither send state-changing requests nor
// embed the controls in a frame. To prevent DNS rebinding, it also rejects a request whose Host is not an IP address,
// localhost or one of allowedHosts.
func addCrossSiteProtection(handler http.Handler, allowedHosts []string) http.Handler {
	protected := http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(handler, maxRequestBodyBytes))
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		host := (&url.URL{Host: request.Host}).Hostname()
		if !isHostAllowed(host, allowedHosts) {
			message := fmt.Sprintf("host name %q is not allowed; to allow it, start yarnlab with --allow-host", host)
			http.Error(w, message, http.StatusForbidden)
			return
		}
		protected.ServeHTTP(w, request)
	})
}

// restrictChangesToOwner wraps handler so that another OS user can only read.
func restrictChangesToOwner(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, request.Method) {
			serverAddress := request.Context().Value(http.LocalAddrContextKey).(net.Addr)
			if err := peercred.RequireSameUser(request.RemoteAddr, serverAddress.String()); err != nil {
				http.Error(w, "only the OS user who started yarnlab may do this: "+err.Error(), http.StatusForbidden)
				return
			}
		}
		handler.ServeHTTP(w, request)
	})
}

func isHostAllowed(host string, allowedHosts []string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	matchesHost := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(host, "."), name) }
	return matchesHost("localhost") || slices.ContainsFunc(allowedHosts, matchesHost)
}
