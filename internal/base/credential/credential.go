// Package credential gets, renews and sends what a tenant has in place of a static key.
//
// A token server is not trusted. Nothing that it or a command writes is shown: a
// failure is a code from a fixed list.
package credential

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

// Types lists the types of credentials. The config, its schema and the tests of the docs read it.
var Types = []Type{
	oauth2Type,
	entraType,
	googleType,
	awsType,
	commandType,
}

// Type is one way of proving who a tenant is.
type Type struct {
	Name   string
	Fields []Field
	// check, if set, applies the rules across fields.
	check func(s settings, targetURL string) *Problem
	// identity names the account that the endpoint will see.
	identity func(s settings) []string
	open     func(s settings, env Env) Credential
}

// Field is one setting of a Type.
type Field struct {
	Name string
	Kind Kind
	Doc  string
	// Missing, for a required field, says what to give.
	Missing string
	// Choices, if set, are the only values.
	Choices []string
}

// Kind says how a field is written, and where canary.Credentials keeps it.
type Kind int

// The kinds. All but the last two are kept in Settings.
const (
	Text    Kind = iota
	Words        // A list, kept with spaces between.
	URL          // Shown in evidence.
	Header       // A header's name.
	Switch       // "true", or absent.
	Span         // A duration, as time.ParseDuration reads it.
	Secret       // Kept in Secrets.
	Program      // Kept in Command.
)

// Problem is a mistake in a config. It quotes no value.
type Problem struct {
	Field string // Empty for the credentials as a whole.
	Text  string
}

// Check applies the rules across c's fields. targetURL is where they will be sent.
func (t Type) Check(c canary.Credentials, targetURL string) *Problem {
	if t.check == nil {
		return nil
	}
	return t.check(settings(c), targetURL)
}

// Identity is the same for two credentials of one account, as far as their fields tell.
// It may hold secrets.
func (t Type) Identity(c canary.Credentials) string {
	return fmt.Sprintf("%s %q", t.Name, t.identity(settings(c)))
}

// Named returns the type with that name.
func Named(name string) (Type, bool) {
	if i := slices.IndexFunc(Types, func(t Type) bool { return t.Name == name }); i >= 0 {
		return Types[i], true
	}
	return Type{}, false
}

// Credential proves to an endpoint who a tenant is. It is safe for concurrent use.
type Credential interface {
	// Authorize is the last step in making req. body, which may be nil, opens a copy of
	// its body. A failure to renew is an *Error.
	Authorize(req *http.Request, body func() (io.Reader, int64, error)) error
	// Refused is told the HTTP status of a request that left at sentAt. It reports
	// whether that turned the credential down, and a renewed one may do better.
	Refused(httpStatus int, sentAt time.Time) bool
}

// Env is what a credential takes from its target.
type Env struct {
	Tenant    string
	TargetURL string
	// AWSService is the name to sign under, where the credentials give none.
	AWSService string
	// Transport reaches token servers.
	Transport http.RoundTripper
	// Hide is given each secret before it is first sent.
	Hide func(secret string)
	// Claim is given each new token, and reports whether it tells the tenant from the others.
	Claim func(token string) bool
}

// Open prepares c for use. It asks for nothing until a request is authorized.
func Open(c canary.Credentials, env Env) (Credential, error) {
	t, ok := Named(c.Type)
	if !ok {
		return nil, fmt.Errorf("unknown type of credentials %q", c.Type)
	}
	s := settings(c)
	for _, f := range t.Fields {
		if f.Missing != "" && !s.has(f.Name) {
			return nil, fmt.Errorf("credentials: %s is missing; %s", f.Name, f.Missing)
		}
	}
	if p := t.Check(c, env.TargetURL); p != nil {
		return nil, errors.New(strings.TrimSpace("credentials "+p.Field) + ": " + p.Text)
	}
	return t.open(s, env), nil
}

type settings canary.Credentials

func (s settings) get(name string) string {
	if secret, ok := s.Secrets[name]; ok {
		return string(secret)
	}
	return s.Settings[name]
}

func (s settings) has(name string) bool {
	return s.get(name) != "" || name == commandField && len(s.Command) > 0
}

// given returns those of the fields that are set.
func (s settings) given(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !s.has(name) })
}

// exactlyOne is the rule for fields that are alternatives.
func (s settings) exactlyOne(names ...string) *Problem {
	switch given := s.given(slices.Clone(names)...); len(given) {
	case 0:
		return &Problem{Text: "needs one of " + strings.Join(names, ", ")}
	case 1:
		return nil
	default:
		return &Problem{given[1], "cannot be used with " + given[0] + "; keep one of the two"}
	}
}

// path makes a path absolute, as the config does.
func (s settings) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir() // Without one, the file is not found.
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// maxReplyBytes bounds what is read from a token server, a command or a file.
const maxReplyBytes = 1 << 20

func (s settings) readFile(name string) ([]byte, error) {
	f, err := os.Open(s.path(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxReplyBytes))
}

// readToken reads a token that a platform keeps fresh in a file.
func (s settings) readToken(name string) (string, error) {
	data, err := s.readFile(name)
	token := strings.TrimSpace(string(data))
	if err != nil || token == "" {
		return "", &Error{Code: codeFile}
	}
	return token, nil
}
