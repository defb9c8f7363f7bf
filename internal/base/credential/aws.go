package credential

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// awsType signs requests with SigV4. The SDK's chain of default credentials is never tried.
var awsType = Type{
	Name: "aws",
	Fields: []Field{
		{Name: "access_key_id", Kind: Secret, Doc: "A static key's id."},
		{Name: "secret_access_key", Kind: Secret, Doc: "A static key's secret."},
		{Name: "session_token", Kind: Secret, Doc: "Goes with temporary keys."},
		{Name: "profile", Doc: "A profile in ~/.aws/credentials or ~/.aws/config."},
		{Name: "web_identity_token_file", Doc: "A workload identity's token, with which role_arn is assumed. It is read at each renewal."},
		{Name: commandField, Kind: Program, Doc: "A program that prints keys, as AWS's credential_process does. No shell is used."},
		{Name: "metadata_url", Kind: URL, Doc: "The EC2 metadata server, for the instance's own role."},
		{Name: "role_arn", Doc: "A role to assume with those keys."},
		{Name: "external_id", Kind: Secret, Doc: "What the role's trust policy demands."},
		{Name: "session_name", Doc: "Names the role's session. Default: crosstalk- and the tenant's name."},
		{Name: "sts_url", Kind: URL, Doc: "Where roles are assumed. Default: the region's STS."},
		{Name: "region", Doc: "The region to sign for. Default: the one in the target's url."},
		{Name: "service", Doc: "The service to sign for, such as execute-api. Default: bedrock."},
	},
	check: checkAWS,
	identity: func(s settings) []string {
		if s.has("role_arn") {
			return []string{s.get("role_arn"), s.get("session_name")}
		}
		return append(s.words(), s.get("access_key_id"), s.get("profile"), s.get("metadata_url"))
	},
	open: func(s settings, env Env) Credential {
		timeout := renewTimeout
		if s.has(commandField) {
			timeout = commandTimeout
		}
		a := awsAccount{s, env, awsRegion(s, env.TargetURL)}
		return sigV4{
			region: a.region, service: cmp.Or(s.get("service"), env.AWSService, "bedrock"),
			renewable: !s.has("access_key_id") || s.has("role_arn"),
			keys: newLease(timeout, func(ctx context.Context) (aws.Credentials, time.Time, error) {
				keys, err := a.keys(ctx)
				return keys, keys.Expires, err
			}),
		}
	},
}

var (
	regionInHost = regexp.MustCompile(`\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws\.com(?:\.cn)?|api\.aws|on\.aws)$`)
	regionName   = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)
	roleARN      = regexp.MustCompile(`^arn:[\w-]+:iam::\d+:role/\S+$`)
)

func awsRegion(s settings, targetURL string) string {
	if u, err := url.Parse(targetURL); err == nil && !s.has("region") {
		if match := regionInHost.FindStringSubmatch(u.Hostname()); match != nil {
			return match[1]
		}
	}
	return s.get("region")
}

func checkAWS(s settings, targetURL string) *Problem {
	if s.has("access_key_id") != s.has("secret_access_key") || s.has("session_token") && !s.has("access_key_id") {
		return &Problem{Text: "a static key needs both access_key_id and secret_access_key"}
	}
	if p := s.exactlyOne("access_key_id", "profile", "web_identity_token_file", commandField, "metadata_url"); p != nil {
		return p
	}
	switch forRole := s.given("web_identity_token_file", "external_id", "session_name"); {
	case len(forRole) > 0 && !s.has("role_arn"):
		return &Problem{forRole[0], "is for a role; add role_arn"}
	case s.has("role_arn") && !roleARN.MatchString(s.get("role_arn")):
		return &Problem{"role_arn", "is not a role's ARN; write it like arn:aws:iam::123456789012:role/NAME"}
	case awsRegion(s, targetURL) == "":
		return &Problem{Text: "region is missing, and the target's url names none; give one, such as us-east-1"}
	case !regionName.MatchString(awsRegion(s, targetURL)):
		return &Problem{"region", "is not a region's name; write it like us-east-1"}
	}
	return nil
}

// sigV4 signs each request.
type sigV4 struct {
	region, service string
	renewable       bool
	keys            *lease[aws.Credentials]
}

// Authorize reads the body through once for its hash, so that a long prompt is never held.
func (s sigV4) Authorize(req *http.Request, body func() (io.Reader, int64, error)) error {
	hash := sha256.New()
	if body != nil {
		content, _, err := body()
		if err == nil {
			_, err = io.Copy(hash, content)
		}
		if err != nil {
			return err
		}
	}
	keys, err := s.keys.get(req.Context())
	if err != nil {
		return err
	}
	return sign(req, keys, hash.Sum(nil), s.service, s.region)
}

// Refused takes 403 too, which is what AWS answers when a session has expired.
func (s sigV4) Refused(httpStatus int, sentAt time.Time) bool {
	if !s.renewable || httpStatus != http.StatusUnauthorized && httpStatus != http.StatusForbidden {
		return false
	}
	s.keys.drop(sentAt)
	return true
}

// sign makes a signer each time, since one keeps what it derived from a key by the key's id alone.
func sign(req *http.Request, keys aws.Credentials, bodyHash []byte, service, region string) error {
	return v4.NewSigner().SignHTTP(req.Context(), keys, req, hex.EncodeToString(bodyHash), service, region, time.Now())
}
