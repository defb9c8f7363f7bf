package credential

import (
	"strconv"
	"strings"
)

// Error is a failure to get a token.
type Error struct {
	// Code is fit for a canary.Receipt, and Explain words it. It is empty where Network is set.
	Code string
	// Network is why a token server gave no reply. Its text may quote the peer.
	Network error
}

func (e *Error) Error() string { return "no token: " + e.Code }

func (e *Error) Unwrap() error { return e.Network }

// CodePrefix starts the code of every Error.
const CodePrefix = "credentials_"

// The codes of our own. The last three are followed by a number.
const (
	CodeTimeout     = CodePrefix + "timeout"
	codeUnusable    = CodePrefix + "no_token"
	codeShared      = CodePrefix + "shared"
	codeFile        = CodePrefix + "file"
	codeProfile     = CodePrefix + "profile"
	codeProfileKind = CodePrefix + "profile_kind"
	codeNoCommand   = CodePrefix + "no_command"
	codeExit        = CodePrefix + "exit_"
	codeHTTP        = CodePrefix + "http_"
	codeEntra       = CodePrefix + "AADSTS"
)

type explanation struct{ cause, remedy string }

const (
	checkAddress = "check the address in its credentials, and the target's proxy and tls"
	checkSecret  = "check the id and the secret in its credentials"
)

var ownCodes = map[string]explanation{
	CodeTimeout:     {"the token server or command gave no token in time", "check that it is up, and asks nobody to log in"},
	codeUnusable:    {"the token server or command gave nothing that is a token", "check the address or the command in its credentials"},
	codeShared:      {"another tenant was given the same token, so the endpoint would see one tenant", "give each an account of its own"},
	codeFile:        {"a file that its credentials name is missing, unreadable or empty", "check the path"},
	codeProfile:     {"its AWS profile, or that one's source_profile, is missing or unreadable", "check profile, ~/.aws/credentials and ~/.aws/config"},
	codeProfileKind: {"its AWS profile holds neither keys nor a role with a source", "for any other, use command: [aws, configure, export-credentials, --profile, NAME]"},
	codeNoCommand:   {"the command in its credentials could not be started", "check the program's path, and that it is executable"},

	// The endpoint's words for a server that was not reached.
	CodePrefix + "dns":     {"the token server's name did not resolve", checkAddress},
	CodePrefix + "connect": {"no connection to the token server could be made", checkAddress},
	CodePrefix + "tls":     {"the TLS handshake with the token server failed", checkAddress},
	CodePrefix + "proxy":   {"the proxy could not be used to reach the token server", checkAddress},
}

// serverCodes are the errors of OAuth and of AWS that are shown. Any other might be an echo of a secret.
var serverCodes = map[string]explanation{
	"invalid_client":         {"the token server refused the client", checkSecret},
	"unauthorized_client":    {"the token server refused the client", checkSecret + ", and that it may use client credentials"},
	"invalid_grant":          {"the token server refused the key or assertion", "check that it is current, and this machine's clock"},
	"invalid_scope":          {"the token server refused the scope", "check scopes in its credentials"},
	"invalid_target":         {"the token server refused the audience or resource", "check it in the credentials"},
	"invalid_request":        {"the token server refused the request", "check whether it needs scopes, audience or resource"},
	"unsupported_grant_type": {"the token server does not take this grant", "allow client credentials for the client"},
	"access_denied":          {"the token server denied access", checkSecret + ", and the client's permissions"},

	"AccessDenied":            {"AWS denied the role", "check role_arn, external_id and the role's trust policy"},
	"InvalidClientTokenId":    {"AWS does not know the access key", checkSecret},
	"SignatureDoesNotMatch":   {"AWS refused the signature", checkSecret + ", and this machine's clock"},
	"ExpiredToken":            {"the keys that assume the role have expired", "renew them"},
	"ExpiredTokenException":   {"the web identity token has expired", "check what keeps its file fresh"},
	"InvalidIdentityToken":    {"AWS refused the web identity token", "check the role's trust policy and the token's audience"},
	"RegionDisabledException": {"AWS issues no credentials in this region", "enable it, or set sts_url"},
}

// entraCodes explain Entra's commonest numbers.
var entraCodes = map[string]explanation{
	"7000215": {"Entra refused the client secret", "give the secret's value, not its id, in client_secret"},
	"7000222": {"the client secret has expired", "make a new one in Entra"},
	"700016":  {"Entra knows no such application in this directory", "check client_id and tenant_id"},
	"90002":   {"Entra knows no such directory", "check tenant_id"},
}

// Explain gives the cause and the remedy for the code of an Error, in lower case.
func Explain(code string) (cause, remedy string) {
	e := explanation{"the token server gave no proper reply", checkAddress}
	if known, ok := ownCodes[code]; ok {
		e = known
	} else if known, ok := serverCodes[strings.TrimPrefix(code, CodePrefix)]; ok {
		e = known
	} else if number, ok := strings.CutPrefix(code, codeEntra); ok {
		if e, ok = entraCodes[number]; !ok {
			e = explanation{"Entra refused the request", "look up AADSTS" + number}
		}
	} else if status, ok := strings.CutPrefix(code, codeExit); ok {
		e = explanation{"the command in its credentials exited with status " + status, "run it by hand to see why"}
	} else if status, ok := strings.CutPrefix(code, codeHTTP); ok {
		e = explainStatus(status)
	}
	return "the tenant has no token, because " + e.cause, e.remedy
}

func explainStatus(status string) explanation {
	cause := "the token server answered HTTP " + status
	switch n, _ := strconv.Atoi(status); {
	case n >= 500 || n == 429:
		return explanation{cause, "check the token server"}
	case n == 400 || n == 401 || n == 403:
		return explanation{cause, checkSecret}
	}
	return explanation{cause, "check the address in its credentials; redirects are never followed"}
}
