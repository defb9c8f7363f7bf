package credential

import (
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// oauth2Type is OAuth's grant of client credentials.
var oauth2Type = Type{
	Name: "oauth2",
	Fields: []Field{
		{Name: "token_url", Kind: URL, Doc: "Where tokens are issued.", Missing: "give the token server's address, such as https://login.example.com/oauth/token"},
		{Name: "client_id", Doc: "The tenant's client.", Missing: "give the id of this tenant's client"},
		{Name: "client_secret", Kind: Secret, Doc: "The client's secret.", Missing: "give the client's secret"},
		{Name: "scopes", Kind: Words, Doc: "The scopes to ask for."},
		{Name: "audience", Doc: "Sent as the parameter audience."},
		{Name: "resource", Doc: "Sent as the parameter resource."},
		{Name: "client_auth", Choices: []string{"basic", "form"}, Doc: "How the id and secret are sent. Default: basic, and form if that is refused."},
		headerField,
	},
	identity: func(s settings) []string {
		return []string{s.get("token_url"), s.get("client_id"), s.get("scopes"), s.get("audience"), s.get("resource")}
	},
	open: func(s settings, env Env) Credential {
		client := &clientcredentials.Config{
			TokenURL: s.get("token_url"), ClientID: s.get("client_id"), ClientSecret: s.get("client_secret"),
			Scopes:         strings.Fields(s.get("scopes")),
			EndpointParams: url.Values{},
			AuthStyle:      map[string]oauth2.AuthStyle{"basic": oauth2.AuthStyleInHeader, "form": oauth2.AuthStyleInParams}[s.get("client_auth")],
		}
		for _, name := range s.given("audience", "resource") {
			client.EndpointParams.Set(name, s.get(name))
		}
		return newOAuthBearer(s, env, client.Token)
	},
}
