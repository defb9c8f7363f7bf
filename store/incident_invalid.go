package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"crosstalk/canary"
)

// ErrInvalid is wrapped by errors that are the caller's fault. Their messages
// are fit to show as they are.
var ErrInvalid = errors.New("invalid request")

type invalidError string

func (e invalidError) Error() string { return string(e) }
func (invalidError) Unwrap() error   { return ErrInvalid }

func invalidf(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }

// describe names the action that err stopped, unless err speaks for itself.
func describe(err error, format string, args ...any) error {
	if err == nil || errors.Is(err, ErrInvalid) {
		return err
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// The most characters that a person may write.
const (
	longestName = 200
	longestText = 4000
)

func checkLength(what, text string, most int) error {
	if n := utf8.RuneCountInString(text); n > most {
		return invalidf("the %s has %d characters; shorten it to %d", what, n, most)
	}
	return nil
}

func checkGiven(what, text string, most int) error {
	if strings.TrimSpace(text) == "" {
		return invalidf("the %s is empty; give one", what)
	}
	return checkLength(what, text, most)
}

func checkActor(actor string) error {
	if actor == canary.System {
		return invalidf("%q is the name under which Crosstalk itself acts; give a person's", actor)
	}
	return checkGiven("actor's name", actor, longestName)
}

// CheckKind returns an ErrInvalid that lists the kinds, unless kind is one.
func CheckKind(kind canary.Kind) error {
	if slices.Contains(canary.Kinds(), kind) {
		return nil
	}
	var names []string
	for _, k := range canary.Kinds() {
		names = append(names, string(k))
	}
	return invalidf("%.60q is not a kind; use one of %s", kind, strings.Join(names, ", "))
}

func unknownTarget(target string) error {
	return invalidf("no target named %.60q has been probed; check its spelling against the config", target)
}
