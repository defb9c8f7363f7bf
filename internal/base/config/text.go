package config

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// Names go into URLs, file names and metric labels as they are.
var (
	namePattern  = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?$`)
	labelPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,62}$`)
)

var (
	textForm   = single(typed("string", "number"), parseText)
	nameForm   = single(typed("string", "number"), parseName)
	labelsForm = mapOf(parseLabelName, single(typed("string", "number", "boolean"), parseText))
	switchForm = single(typed("boolean", "string"), parseSwitch)

	// folderForm gives an absolute path.
	folderForm = form[string]{typed("string"), func(n *node) string { return n.source.resolve(textForm.read(n)) }}
)

func parseText(text string) (string, error) {
	switch {
	case text == "":
		return "", errors.New("is empty; give it a value")
	case len(text) > 1024:
		return "", errors.New("is over 1,024 bytes; shorten it")
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return "", errors.New("holds a line break or an invisible character; write it as plain text on one line")
	}
	return text, nil
}

func parseName(text string) (string, error) {
	if !namePattern.MatchString(text) {
		return "", errors.New("is not safe in URLs and file names; use up to 63 letters, digits, dots, dashes and underscores, starting and ending with a letter or digit")
	}
	return text, nil
}

func parseLabelName(text string) (string, error) {
	if !labelPattern.MatchString(text) {
		return "", errors.New("is not a label's name; use letters, digits and underscores, not starting with a digit")
	}
	return text, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	default:
		return false, errors.New("is not a switch; write true or false")
	}
}
