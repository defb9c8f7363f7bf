package credential

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const (
	commandField = "command"
	// commandTimeout allows for the clouds' own tools, which are slow to start.
	commandTimeout = 30 * time.Second
)

// commandType is a program that prints a token.
var commandType = Type{
	Name: "command",
	Fields: []Field{
		{Name: commandField, Kind: Program, Doc: "A program that prints a token, and its arguments. No shell is used.", Missing: "give a program and its arguments, as in [gcloud, auth, print-access-token]"},
		{Name: "lifetime", Kind: Span, Doc: "How long a token lasts. Default: what it says itself, or else 5m."},
		headerField,
	},
	identity: settings.words,
	open: func(s settings, env Env) Credential {
		return newBearer(s, env, commandTimeout, func(ctx context.Context) (string, time.Time, error) {
			printed, err := s.run(ctx)
			if err != nil {
				return "", time.Time{}, err
			}
			token, expiry := readPrinted(printed)
			if life, err := time.ParseDuration(s.get("lifetime")); err == nil {
				expiry = time.Now().Add(life)
			}
			return token, expiry, nil
		})
	},
}

func (s settings) words() []string {
	words := make([]string, len(s.Command))
	for i, word := range s.Command {
		words[i] = string(word)
	}
	return words
}

// run returns what the command prints. Its standard error is dropped, since it may hold the token.
func (s settings) run(ctx context.Context) ([]byte, error) {
	words := s.words()
	if strings.Contains(words[0], "/") {
		words[0] = s.path(words[0])
	}
	var printed cappedBuffer
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stdout = s.Dir, &printed
	cmd.WaitDelay = time.Second // A child that it leaves behind may hold the pipe open.
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case printed.full:
		return nil, &Error{Code: codeUnusable}
	case exited:
		return nil, &Error{Code: codeExit + strconv.Itoa(exit.ExitCode())}
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, &Error{Code: codeNoCommand}
	}
	return printed.data, nil
}

type cappedBuffer struct {
	data []byte
	full bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > maxReplyBytes; b.full {
		return 0, bytes.ErrTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// readPrinted takes a bare token, or JSON as a token server or Azure's tool writes it.
func readPrinted(printed []byte) (token string, expiry time.Time) {
	text := strings.TrimSpace(string(printed))
	if !strings.HasPrefix(text, "{") {
		return strings.TrimPrefix(text, "Bearer "), expiry
	}
	var said struct {
		Token      string      `json:"token"`
		OAuthToken string      `json:"access_token"`
		AzureToken string      `json:"accessToken"`
		ExpiresIn  json.Number `json:"expires_in"`
		ExpiresOn  json.Number `json:"expires_on"`
	}
	_ = json.Unmarshal(printed, &said) // Without a token it is refused; without an expiry it will do.
	if seconds, err := said.ExpiresIn.Float64(); err == nil {
		expiry = time.Now().Add(time.Duration(seconds * float64(time.Second)))
	} else if unix, err := said.ExpiresOn.Int64(); err == nil {
		expiry = time.Unix(unix, 0)
	}
	return cmp.Or(said.OAuthToken, said.AzureToken, said.Token), expiry
}
