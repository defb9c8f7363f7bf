package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/web"
)

// serverOrStorage is the flags of a command that works through a running server, or
// else on the database. Either way it speaks the JSON API, and so does the same.
type serverOrStorage struct {
	Server    string `group:"Through a server:" env:"CROSSTALK_SERVER" placeholder:"URL" help:"A running server's address. No config, database or secret key is needed then."`
	Token     string `group:"Through a server:" env:"CROSSTALK_TOKEN" placeholder:"TOKEN" help:"One of its auth.tokens. Other users of the machine can see flags, so prefer the variable."`
	TokenFile string `group:"Through a server:" env:"CROSSTALK_TOKEN_FILE" placeholder:"FILE" help:"A file that holds the token. It comes before --token."`
	storage
}

// read runs fn for a command that changes nothing.
func (f serverOrStorage) read(ctx context.Context, c *console, fn func(api) error) error {
	return f.connect(ctx, c, "", fn)
}

func (f serverOrStorage) connect(ctx context.Context, c *console, actor string, fn func(api) error) error {
	if f.Server != "" {
		a, err := f.remote()
		if err != nil {
			return err
		}
		return fn(a)
	}
	return f.with(ctx, c, func(o onCall) error {
		served, err := o.store.EverServed(ctx)
		if err != nil {
			return err
		}
		return fn(api{transport: inProcess{web.Local(o.store, o.cfg, actor)}, neverServed: !served})
	})
}

func (f serverOrStorage) remote() (api, error) {
	base, err := config.ParseBaseURL(strings.TrimSpace(f.Server))
	if err != nil {
		return api{}, fmt.Errorf("--server %w", err)
	}
	token := f.Token
	if f.TokenFile != "" {
		content, err := os.ReadFile(f.TokenFile)
		if err != nil {
			return api{}, fmt.Errorf("read --token-file: %w", err)
		}
		token = strings.TrimPrefix(string(content), "\uFEFF")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy, transport.DisableKeepAlives = nil, true
	return api{base: strings.TrimSuffix(base, "/api/v1"), token: canary.Secret(strings.TrimSpace(token)), transport: transport}, nil
}

// actingOnCall is serverOrStorage for a command whose doing is recorded.
type actingOnCall struct {
	serverOrStorage
	actorName
}

func (f actingOnCall) act(ctx context.Context, c *console, fn func(api) error) error {
	if f.Server != "" && f.As != "" {
		return errors.New("a server records the token's name as the actor; leave out --as")
	}
	actor, err := f.actor()
	if err != nil && f.Server == "" {
		return err
	}
	return f.connect(ctx, c, actor, fn)
}

// chooseServerOrStorage leaves a command with one of the two, which may be different
// installations. A flag that was typed wins over a variable.
func chooseServerOrStorage(command *kong.Context) error {
	flags := command.Flags()
	i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "server" })
	if i < 0 {
		return nil
	}
	typed := func(f *kong.Flag) bool {
		return slices.ContainsFunc(command.Path, func(step *kong.Path) bool { return step.Flag == f })
	}
	server := flags[i]
	local := slices.DeleteFunc(slices.Clone(flags), func(f *kong.Flag) bool {
		return f.Target.IsZero() || !slices.Contains([]string{"config", "data-dir", "database"}, f.Name)
	})
	switch typedLocal := slices.ContainsFunc(local, typed); {
	case server.Target.IsZero() && typed(server):
		return errors.New("--server is empty; give the server's address, such as https://crosstalk.example.com")
	case server.Target.IsZero() || len(local) == 0:
	case typed(server) == typedLocal:
		return fmt.Errorf("both --server and --%s are set, as flags or by their variables; give one", local[0].Name)
	case typedLocal:
		server.Target.SetZero()
	}
	return nil
}
