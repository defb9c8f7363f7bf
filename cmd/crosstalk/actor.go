package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"

	"crosstalk/canary"
)

// onCallActor is the flags of a command that needs the database, and whose doing is recorded.
type onCallActor struct {
	storage
	actorName
}

type actorName struct {
	As string `placeholder:"NAME" help:"Who is doing this, for the record. Default: the OS user, or whoever ran sudo."`
}

// osActor names the person at the shell, or nobody. Under sudo that is its caller,
// since the service's own account says nothing of who acted.
func osActor() string {
	name := os.Getenv("SUDO_USER")
	if u, err := user.Current(); err == nil && name == "" {
		name = u.Username
	}
	if name == canary.System {
		return ""
	}
	return name
}

func (f actorName) actor() (string, error) {
	if actor := cmp.Or(f.As, osActor()); actor != "" {
		return actor, nil
	}
	return "", errors.New("the OS user does not name a person; give your name with --as")
}

// act runs fn as the actor, and prints the line that it returns.
func (f onCallActor) act(ctx context.Context, c *console, fn func(o onCall, actor string) (string, error)) error {
	actor, err := f.actor()
	if err != nil {
		return err
	}
	return f.with(ctx, c, func(o onCall) error {
		line, err := fn(o, actor)
		if line != "" && err == nil {
			err = c.say(line)
		}
		return err
	})
}
