package credential

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// awsAccount gets the keys that a tenant signs with.
type awsAccount struct {
	settings
	env    Env
	region string
}

// issuedKeys are keys as STS, a metadata server or a command writes them.
type issuedKeys struct {
	AccessKeyID     string `json:"AccessKeyId" xml:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string
	Token           string // A metadata server's name for SessionToken.
	Expiration      time.Time
}

// role is a role to assume, with keys or else with a web identity's token.
type role struct{ arn, externalID, session, tokenFile string }

func (a awsAccount) keys(ctx context.Context) (keys aws.Credentials, err error) {
	switch {
	case a.has("access_key_id"):
		keys, err = a.accept(issuedKeys{AccessKeyID: a.get("access_key_id"), SecretAccessKey: a.get("secret_access_key"), SessionToken: a.get("session_token")})
	case a.has("profile"):
		keys, err = a.profileKeys(ctx, a.get("profile"), 0)
	case a.has(commandField):
		keys, err = a.decode(a.run(ctx))
	case a.has("metadata_url"):
		keys, err = a.decode(a.askMetadata(ctx))
	}
	if err != nil || !a.has("role_arn") {
		return keys, err
	}
	return a.assume(ctx, role{a.get("role_arn"), a.get("external_id"), a.get("session_name"), a.get("web_identity_token_file")}, keys)
}

// accept checks keys, and hides them before any is sent.
func (a awsAccount) accept(k issuedKeys) (aws.Credentials, error) {
	session := cmp.Or(k.SessionToken, k.Token)
	if !isToken(k.AccessKeyID) || !isToken(k.SecretAccessKey) || session != "" && !isToken(session) {
		return aws.Credentials{}, &Error{Code: codeUnusable}
	}
	for _, secret := range [...]string{k.AccessKeyID, k.SecretAccessKey, session} {
		a.env.Hide(secret)
	}
	return aws.Credentials{AccessKeyID: k.AccessKeyID, SecretAccessKey: k.SecretAccessKey, SessionToken: session, Expires: k.Expiration}, nil
}

func (a awsAccount) decode(text []byte, err error) (aws.Credentials, error) {
	var k issuedKeys
	if err == nil {
		err = json.Unmarshal(text, &k)
	}
	if err != nil {
		return aws.Credentials{}, err
	}
	return a.accept(k)
}

// maxSessionName is the longest that STS takes.
const maxSessionName = 64

func (a awsAccount) assume(ctx context.Context, r role, with aws.Credentials) (aws.Credentials, error) {
	req, err := a.assumeRequest(ctx, r, with)
	if err != nil {
		return aws.Credentials{}, err
	}
	body, err := readReply(req, a.env)
	if err != nil {
		return aws.Credentials{}, err
	}
	var reply struct {
		ByKeys  issuedKeys `xml:"AssumeRoleResult>Credentials"`
		ByToken issuedKeys `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
	}
	if err := xml.Unmarshal(body, &reply); err != nil {
		return aws.Credentials{}, err
	}
	return a.accept(cmp.Or(reply.ByKeys, reply.ByToken))
}

func (a awsAccount) assumeRequest(ctx context.Context, r role, with aws.Credentials) (*http.Request, error) {
	session := cmp.Or(r.session, "crosstalk-"+a.env.Tenant)
	form := url.Values{
		"Action": {"AssumeRole"}, "Version": {"2011-06-15"},
		"RoleArn": {r.arn}, "RoleSessionName": {session[:min(len(session), maxSessionName)]},
	}
	if r.tokenFile != "" {
		token, err := a.readToken(r.tokenFile)
		if err != nil {
			return nil, err
		}
		a.env.Hide(token)
		form.Set("Action", "AssumeRoleWithWebIdentity")
		form.Set("WebIdentityToken", token)
	} else if r.externalID != "" {
		form.Set("ExternalId", r.externalID)
	}
	body := form.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.stsURL(), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if r.tokenFile != "" {
		return req, nil
	}
	hash := sha256.Sum256([]byte(body))
	return req, sign(req, with, hash[:], "sts", a.region)
}

func (a awsAccount) stsURL() string {
	domain := "amazonaws.com"
	if strings.HasPrefix(a.region, "cn-") {
		domain += ".cn"
	}
	return cmp.Or(a.get("sts_url"), "https://sts."+a.region+"."+domain+"/")
}

// askMetadata reads the keys of an EC2 instance's role, within a session as IMDSv2 demands.
func (a awsAccount) askMetadata(ctx context.Context) ([]byte, error) {
	ask := func(method, path, header, value string) ([]byte, error) {
		req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(a.get("metadata_url"), "/")+"/latest/"+path, nil)
		if err != nil {
			return nil, err
		}
		req.Header.Set(header, value)
		return readReply(req, a.env)
	}
	session, err := ask(http.MethodPut, "api/token", "X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
	if err != nil {
		return nil, err
	}
	const roles, sessionHeader = "meta-data/iam/security-credentials/", "X-Aws-Ec2-Metadata-Token"
	name, err := ask(http.MethodGet, roles, sessionHeader, string(session))
	if err != nil {
		return nil, err
	}
	return ask(http.MethodGet, roles+url.PathEscape(strings.TrimSpace(string(name))), sessionHeader, string(session))
}
