package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"crosstalk/canary"
)

// parseURL never passes on an error from net/url, which quotes its input.
func parseURL(text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(text)
	if !strings.Contains(text, "://") || err == nil && !slices.Contains(schemes, u.Scheme) {
		return nil, fmt.Errorf("is not a URL of the right kind; start it with %s://", strings.Join(schemes, ":// or "))
	}
	if err != nil || u.Hostname() == "" || strings.ContainsAny(text, " #") || u.Port() != "" && !validPort(u.Port()) {
		return nil, errors.New("is not a well-formed URL; check its host and port, and percent-encode spaces and special characters")
	}
	return u, nil
}

func validPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// parseShownURL reads a URL that appears in pages and evidence.
func parseShownURL(text string) (*url.URL, error) {
	u, err := parseURL(text, "https", "http")
	if err == nil && u.User != nil {
		return nil, errors.New("holds a user name or password, and this URL is shown in pages and evidence; remove them, and give credentials as a key or a header")
	}
	return u, err
}

var errQuery = errors.New("has a query, which could hold a secret and has no use here; remove everything from the ?")

// ParseBaseURL reads an address that paths are added to. Its error continues a sentence
// that begins with the setting's name.
func ParseBaseURL(text string) (string, error) {
	u, err := parseShownURL(text)
	if err != nil {
		return "", err
	}
	if strings.Contains(text, "?") {
		return "", errQuery
	}
	return strings.TrimRight(u.String(), "/"), nil
}

var (
	// endpointForm leaves path and query to endpoint.BaseURL, which needs the API.
	endpointForm = single(typed("string"), func(text string) (string, error) {
		_, err := parseShownURL(text)
		return text, err
	})

	baseURLForm = single(typed("string"), ParseBaseURL)

	secretURLForm = secretURL("https", "http")
	proxyURLForm  = secretURL("http", "https", "socks5", "socks5h")

	// A Postgres URL may name several hosts, or a socket and none.
	databaseForm = single(typed("string"), func(text string) (canary.Secret, error) {
		if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
			return "", errors.New("is not a Postgres URL; write postgres://user:password@host/db, or leave it out for the embedded database")
		}
		// With a raw / or ? in the password, the driver would quote part of it as the host.
		if u, err := url.Parse(text); err != nil || strings.Contains(text, "#") || u.User == nil && strings.Contains(u.Path, "@") {
			return "", errors.New("is not a well-formed URL; percent-encode special characters in the password, such as %2F for / and %23 for #")
		}
		return canary.Secret(text), nil
	})

	listenForm = single(typed("string"), func(text string) (string, error) {
		if host, port, err := net.SplitHostPort(text); err != nil || !validPort(port) || strings.ContainsAny(host, "/ ") {
			return "", errors.New("is not a host and port; write one such as 127.0.0.1:8080")
		}
		return text, nil
	})
)

func secretURL(schemes ...string) form[canary.Secret] {
	return single(typed("string"), func(text string) (canary.Secret, error) {
		_, err := parseURL(text, schemes...)
		return canary.Secret(text), err
	})
}

func isLoopback(listen string) bool {
	host, _, _ := net.SplitHostPort(listen)
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
