package rest

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// queryParser parses the query parameters of a request. err is the last validation error.
type queryParser struct {
	url.Values
	err error
}

// parseList returns the distinct values of keys, in upper case. A parameter may be repeated or comma-separated.
func (p *queryParser) parseList(keys ...string) (values []string) {
	for _, key := range keys {
		for item := range strings.SplitSeq(strings.Join(p.Values[key], ","), ",") {
			value := strings.ToUpper(strings.TrimSpace(item))
			if value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}

// parseEnumList is parseList for values that must be in allowedValues.
func (p *queryParser) parseEnumList(allowedValues []string, keys ...string) []string {
	values := p.parseList(keys...)
	for _, value := range values {
		if !slices.Contains(allowedValues, value) {
			p.err = newBadRequestError("%s must be one of %s, not %q",
				keys[0], strings.Join(allowedValues, ", "), value)
		}
	}
	return values
}

// parseInteger returns the value of key, which must be at least minimum, or defaultValue if it is absent.
func (p *queryParser) parseInteger(key string, minimum, defaultValue int64) int64 {
	text := p.Get(key)
	if text == "" {
		return defaultValue
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < minimum {
		p.err = newBadRequestError("%s must be an integer of at least %d, not %q", key, minimum, text)
	}
	return value
}

// timeRange is an inclusive range of Unix milliseconds.
type timeRange struct {
	begin int64
	end   int64
}

func (r timeRange) containsTime(unixMillis int64) bool {
	return r.begin <= unixMillis && unixMillis <= r.end
}

// parseTimeRange parses the parameters keyPrefix+"Begin" and keyPrefix+"End", each of which is optional.
func (p *queryParser) parseTimeRange(keyPrefix string) timeRange {
	begin := p.parseInteger(keyPrefix+"Begin", 0, 0)
	end := p.parseInteger(keyPrefix+"End", 0, math.MaxInt64)
	if begin > end {
		p.err = newBadRequestError("%sEnd (%d) must not be less than %sBegin (%d)", keyPrefix, end, keyPrefix, begin)
	}
	return timeRange{begin: begin, end: end}
}

// matchesParameter reports whether the parameter key is absent or equals value.
func (p *queryParser) matchesParameter(key, value string) bool {
	return p.Get(key) == "" || p.Get(key) == value
}

// matchesFilter reports whether filter is empty or contains value.
func matchesFilter(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}
