package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"crosstalk/canary"
)

// fileSuffix marks the twin of a secret field that names a file instead.
const fileSuffix = "_file"

// twin turns key into key_file, and back.
func twin(key string) string {
	if inline, ok := strings.CutSuffix(key, fileSuffix); ok {
		return inline
	}
	return key + fileSuffix
}

// absentError says that a variable or file is not there, as opposed to wrong.
type absentError struct{ error }

// value returns a scalar's text, with variables expanded, its file read and
// outer space trimmed. It reports what is wrong itself.
func (n *node) value() (string, bool) {
	switch {
	case n.unusable:
		return "", false
	case n.loose:
		n.fail("%s", looseProblem)
		return "", false
	case n.empty():
		n.fail("has no value; give it one, in quotes if it starts with # or &, or remove it")
		return "", false
	case n.shape != scalar:
		n.fail("must be a single value, not a list or a mapping; put it in quotes if it holds brackets or a colon")
		return "", false
	}
	owner := n
	for owner.secrecy == public && owner.parent != nil {
		owner = owner.parent
	}
	text, err := n.expanded(owner.secrecy != public && (!owner.template || canary.Placeholders(n.text) == nil))
	if err == nil && owner.fromFile {
		n.spares = n.source.purpose == toServe && n.ofTarget()
		text, err = n.source.secretFile(strings.TrimSpace(text))
	}
	if _, absent := errors.AsType[absentError](err); absent && n.source.purpose == offline && owner.secrecy == onlineSecret {
		n.unusable = true
	} else if err != nil {
		n.fail("%v", err)
	}
	return strings.TrimSpace(text), err == nil
}

var (
	referencePattern = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	variablePattern  = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-[^}]*)?\}$`)
	// These are how a shell, Kubernetes, Windows and templates name a variable.
	foreignPattern = regexp.MustCompile(`^(\$[A-Z_][A-Z0-9_]*|\$\(\w+\)|%\w+%|\{\{.*\}\})$`)
	// A name that mixes small letters and digits may be a key wrapped in ${ }.
	nameablePattern = regexp.MustCompile(`^([A-Z0-9_]+|[A-Za-z_]+[0-9]?)$`)
)

func (n *node) expanded(secret bool) (text string, err error) {
	switch {
	case n.label != "":
		return n.text, nil
	case n.bare && strings.IndexAny(n.text, "“”‘’„") == 0:
		return "", errors.New(`starts with a curly quote; use straight ones (")`)
	case secret && foreignPattern.MatchString(n.text):
		return "", errors.New("looks like a variable, but only ${NAME} is expanded; write it that way, or put the secret in a file")
	case !strings.Contains(n.text, "${"):
		return n.text, nil
	}
	text = referencePattern.ReplaceAllStringFunc(n.text, func(reference string) string {
		value, lookupErr := lookUp(reference)
		err = cmp.Or(err, lookupErr)
		return value
	})
	return text, err
}

// lookUp expands ${NAME}, ${NAME:-fallback} or the escape $${. An empty
// variable counts as unset: it is how a missing CI secret arrives.
func lookUp(reference string) (string, error) {
	if reference == "$${" {
		return "${", nil
	}
	match := variablePattern.FindStringSubmatch(reference)
	if match == nil {
		return "", errors.New("has a malformed variable; write ${NAME} or ${NAME:-fallback}, or $${ for the characters themselves")
	}
	name, fallback := match[1], match[2]
	if value := os.Getenv(name); strings.TrimSpace(value) != "" {
		return value, nil
	}
	if fallback != "" {
		return strings.TrimPrefix(fallback, ":-"), nil
	}
	if !nameablePattern.MatchString(name) {
		name = "named here"
	}
	return "", absentError{fmt.Errorf("the environment variable %s is unset or empty; export it before starting Crosstalk", name)}
}
