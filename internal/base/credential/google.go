package credential

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const googleScope = "https://www.googleapis.com/auth/cloud-platform"

// googleType is a service account's key, or a workload identity file. Google's default
// credentials are never looked for.
var googleType = Type{
	Name: "google",
	Fields: []Field{
		{Name: "json", Kind: Secret, Doc: "A service account's key, or a workload identity file.", Missing: "give the path of a service account's key or a workload identity file, as json_file"},
		{Name: "scopes", Kind: Words, Doc: "Default: " + googleScope},
		{Name: "allow_metadata", Kind: Switch, Doc: "Lets a workload identity file ask the metadata server that it names. Default: false."},
		headerField,
	},
	check: checkGoogle,
	identity: func(s settings) []string {
		file, _ := readGoogleFile(s)
		return []string{cmp.Or(file.ClientEmail, file.ImpersonationURL, s.get("json"))}
	},
	open: func(s settings, env Env) Credential {
		return newOAuthBearer(s, env, func(ctx context.Context) (*oauth2.Token, error) {
			file, _ := readGoogleFile(s)
			if file.Source.File != "" {
				subject, err := s.readToken(file.Source.File)
				if err != nil {
					return nil, err
				}
				env.Hide(subject)
			}
			source, err := googleSource(ctx, s, file)
			if err != nil {
				return nil, err
			}
			return source.Token()
		})
	},
}

// googleFile is what we read of the file ourselves.
type googleFile struct {
	Type             google.CredentialsType `json:"type"`
	ClientEmail      string                 `json:"client_email"`
	PrivateKey       string                 `json:"private_key"`
	ImpersonationURL string                 `json:"service_account_impersonation_url"`
	Source           struct {
		File        string `json:"file"`
		URL         string `json:"url"`
		Environment string `json:"environment_id"`
	} `json:"credential_source"`
}

func readGoogleFile(s settings) (file googleFile, err error) {
	err = json.Unmarshal([]byte(s.get("json")), &file)
	return file, err
}

func googleSource(ctx context.Context, s settings, file googleFile) (oauth2.TokenSource, error) {
	scopes := strings.Fields(cmp.Or(s.get("scopes"), googleScope))
	c, err := google.CredentialsFromJSONWithType(ctx, []byte(s.get("json")), file.Type, scopes...)
	if err != nil {
		return nil, err
	}
	return c.TokenSource, nil
}

func checkGoogle(s settings, _ string) *Problem {
	file, err := readGoogleFile(s)
	switch {
	case err != nil:
		return &Problem{"json", "is not JSON; give the file as Google made it, with its path in json_file"}
	case file.Type != google.ServiceAccount && file.Type != google.ExternalAccount:
		return &Problem{"json", "is neither a service account's key nor a workload identity file; for another login, use type: command with [gcloud, auth, print-access-token]"}
	case file.Type == google.ServiceAccount && (file.ClientEmail == "" || !isPrivateKey(file.PrivateKey)):
		return &Problem{"json", "lacks client_email or a readable private_key; give the file as Google made it"}
	case (file.Source.URL != "" || file.Source.Environment != "") && !s.has("allow_metadata"):
		return &Problem{"json", "takes its identity from a metadata server; set allow_metadata: true to let it be asked"}
	}
	if _, err := googleSource(context.Background(), s, file); err != nil { // This asks nobody.
		return &Problem{"json", "is not a whole workload identity file; make it with gcloud iam workload-identity-pools create-cred-config"}
	}
	return nil
}

func isPrivateKey(text string) bool {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return false
	}
	_, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		_, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	}
	return err == nil
}
