package receiver

import (
	"cmp"
	"context"
	"fmt"

	"crosstalk/canary"
)

// Config is one place that alerts go. Its JSON form holds no secret.
type Config struct {
	// Name is unique. It defaults to the type, numbered when that repeats.
	Name string   `json:"name"`
	Type TypeName `json:"type"`
	// Severities and Labels route incidents. Empty ones match all; every label
	// given must equal the target's.
	Severities []canary.Severity `json:"severities,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`

	// The type's fields say what these hold.
	URLs    []canary.Secret `json:"urls"`
	Token   canary.Secret   `json:"token,omitempty"`
	Channel string          `json:"channel,omitempty"`

	Transport canary.Transport `json:"transport,omitzero"`
	// Incomplete reports that a secret which the config names is not there for this process.
	Incomplete bool `json:"-"`
}

// Address is all that decides where a message ends up. The way there, a proxy or
// a certificate, is no part of it.
func (c Config) Address() canary.Secret {
	parts := []string{string(c.Type), string(c.Token), c.Channel}
	for _, url := range c.URLs {
		parts = append(parts, string(url))
	}
	return canary.Secret(fmt.Sprintf("%q", parts))
}

// Receiver sends pages to one place. It is safe for concurrent use.
type Receiver struct {
	Config
	*Client
}

// New opens no connection.
func New(c Config) *Receiver { return &Receiver{c, NewClient(c.Transport)} }

// Send hands p over once, and returns the receiver's name for the message, if it gives one.
func (r *Receiver) Send(ctx context.Context, p Page) (thread string, _ *Failure) {
	if r.Incomplete {
		return "", &Failure{Text: "its address or token is not set for this process, or else its proxy or tls; set the variable or file that the config names"}
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	t := r.Type.Type()
	thread, err := t.send(ctx, r, p)
	if err == nil {
		return thread, nil
	}
	f := explain(err)
	if f.status != 0 && t.explain != nil {
		f.Text = cmp.Or(t.explain(f.status, f.body), f.Text)
	}
	return "", f
}
