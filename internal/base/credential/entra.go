package credential

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	entraAuthority = "https://login.microsoftonline.com"
	entraScope     = "https://cognitiveservices.azure.com/.default"
)

// entraType is an application in Microsoft Entra ID.
var entraType = Type{
	Name: "entra",
	Fields: []Field{
		{Name: "tenant_id", Doc: "The Entra directory.", Missing: "give the id of the application's directory in Entra"},
		{Name: "client_id", Doc: "The application.", Missing: "give the id of this tenant's application"},
		{Name: "client_secret", Kind: Secret, Doc: "The application's secret."},
		{Name: "federated_token_file", Doc: "A workload identity's token, in place of a secret. It is read at each renewal."},
		{Name: "scopes", Kind: Words, Doc: "Default: " + entraScope},
		{Name: "authority", Kind: URL, Doc: "Where another cloud signs in. Default: " + entraAuthority},
		headerField,
	},
	check: func(s settings, _ string) *Problem { return s.exactlyOne("client_secret", "federated_token_file") },
	identity: func(s settings) []string {
		return []string{strings.ToLower(s.get("tenant_id")), strings.ToLower(s.get("client_id"))}
	},
	open: func(s settings, env Env) Credential {
		return newOAuthBearer(s, env, func(ctx context.Context) (*oauth2.Token, error) { return entraToken(ctx, s, env) })
	},
}

func entraToken(ctx context.Context, s settings, env Env) (*oauth2.Token, error) {
	directory := "/" + url.PathEscape(s.get("tenant_id"))
	// Microsoft's libraries take an authority that ends in the directory.
	authority := strings.TrimSuffix(strings.TrimRight(cmp.Or(s.get("authority"), entraAuthority), "/"), directory)
	client := clientcredentials.Config{
		TokenURL: authority + directory + "/oauth2/v2.0/token",
		ClientID: s.get("client_id"), ClientSecret: s.get("client_secret"),
		Scopes:    strings.Fields(cmp.Or(s.get("scopes"), entraScope)),
		AuthStyle: oauth2.AuthStyleInParams,
	}
	if path := s.get("federated_token_file"); path != "" {
		assertion, err := s.readToken(path)
		if err != nil {
			return nil, err
		}
		env.Hide(assertion)
		client.EndpointParams = url.Values{
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
			"client_assertion":      {assertion},
		}
	}
	return client.Token(ctx)
}
