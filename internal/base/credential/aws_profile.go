package credential

import (
	"cmp"
	"context"
	"maps"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"gopkg.in/ini.v1"
)

// maxProfileChain ends a loop of source profiles.
const maxProfileChain = 8

// profileKeys follows a profile to its keys. The SDK's reader is not used, since it
// may also ask a metadata server or run a shell.
func (a awsAccount) profileKeys(ctx context.Context, name string, depth int) (keys aws.Credentials, err error) {
	p := a.readProfile(name)
	if p == nil || depth > maxProfileChain {
		return keys, &Error{Code: codeProfile}
	}
	own := issuedKeys{AccessKeyID: p["aws_access_key_id"], SecretAccessKey: p["aws_secret_access_key"], SessionToken: p["aws_session_token"]}
	r := role{p["role_arn"], p["external_id"], p["role_session_name"], p["web_identity_token_file"]}
	switch source := p["source_profile"]; {
	case own.AccessKeyID != "" && (r.arn == "" || depth > 0): // A source profile's own keys come before its role.
		return a.accept(own)
	case r.arn != "" && r.tokenFile != "":
	case r.arn != "" && source == name:
		keys, err = a.accept(own)
	case r.arn != "" && source != "":
		keys, err = a.profileKeys(ctx, source, depth+1)
	default:
		err = &Error{Code: codeProfileKind}
	}
	if err != nil {
		return keys, err
	}
	return a.assume(ctx, r, keys)
}

// readProfile returns a profile's settings, or nil. Those of the credentials file win.
func (a awsAccount) readProfile(name string) (profile map[string]string) {
	config := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), "~/.aws/config")
	places := [][2]string{{config, "profile " + name}, {cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials"), name}}
	if name == "default" {
		places = append([][2]string{{config, name}}, places...)
	}
	for _, place := range places {
		text, err := a.readFile(place[0])
		if err != nil {
			continue // Either file may be absent.
		}
		options := ini.LoadOptions{InsensitiveKeys: true, AllowNestedValues: true, SpaceBeforeInlineComment: true, SkipUnrecognizableLines: true}
		file, err := ini.LoadSources(options, text)
		if err != nil {
			return nil
		}
		if section, err := file.GetSection(place[1]); err == nil {
			under := profile
			profile = map[string]string{}
			maps.Copy(profile, under)
			maps.Copy(profile, section.KeysHash())
		}
	}
	return profile
}
