package trace

import (
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
)

// ParseLocation parses a host in the notation of traces: "/rack/node" or "node".
func ParseLocation(host string) am.Location {
	slashIndex := strings.LastIndexByte(host, '/')
	nodeName := host[slashIndex+1:]
	if strings.Trim(host[:slashIndex+1], "/") == "" {
		return am.Location{Node: nodeName}
	}
	return am.Location{Node: nodeName, Rack: NormalizeRackName(host[:slashIndex])}
}

// NormalizeRackName returns rack with exactly one leading slash, as YARN requires.
func NormalizeRackName(rack string) string { return "/" + strings.TrimLeft(rack, "/") }

// internLocations returns a one-element slice with the location of host, or nil if host is empty. All tasks on one
// host share that slice.
func (p *parser) internLocations(host string) []am.Location {
	locations, ok := p.locationsByHost[host]
	if !ok && host != "" {
		locations = []am.Location{ParseLocation(host)}
		p.locationsByHost[host] = locations
	}
	return locations
}
