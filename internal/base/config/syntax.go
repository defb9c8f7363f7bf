package config

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// parse turns YAML or JSON into nodes. It returns nil after a problem that
// leaves nothing worth checking.
func (s *source) parse(data []byte) *node {
	text, line, err := decodeText(data)
	if err != nil {
		s.failLine(line, err.Error())
		return nil
	}
	s.lines = strings.Split(text, "\n")
	if !s.checkPaste() {
		return nil
	}
	document := s.onlyDocument(joinSurrogates(text))
	if document == nil {
		return nil
	}
	root := &node{source: s, line: document.Line}
	root.fill(document, 0)
	if s.values > maxValues {
		return nil
	}
	return root
}

var escapePattern = regexp.MustCompile(`\\\\|\\u[dD][89abAB]..\\u[dD]...`)

// joinSurrogates rewrites the one thing that JSON allows and YAML does not: a
// character escaped as a pair, such as \ud83d\ude00.
func joinSurrogates(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		var character string
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
			return escape
		}
		return character
	})
}

// pastedMarks are what copying leaves behind. The parser trips over them lines
// later, or takes them for part of a name.
var pastedMarks = []struct {
	line    *regexp.Regexp
	problem string
}{
	{regexp.MustCompile(`^[ -]*(\w+:)?\x{a0}`), "has a non-breaking space, as text copied from a web page can; replace each with an ordinary space"},
	{regexp.MustCompile("^```"), "is a Markdown fence; remove the ``` lines"},
	{regexp.MustCompile(`^\s*(// |/\*)`), "is a comment that neither YAML nor JSON has; start it with #, or remove it"},
}

// checkPaste reports whether the file is free of pastedMarks.
func (s *source) checkPaste() bool {
	for i, line := range s.lines {
		for _, mark := range pastedMarks {
			if mark.line.MatchString(line) {
				s.failLine(i+1, mark.problem)
				return false
			}
		}
	}
	return true
}

func (s *source) failLine(line int, message string) {
	(&node{source: s, line: line}).fail("%s", message)
}

func (s *source) onlyDocument(text string) (only *yaml.Node) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
			continue
		}
		if only != nil {
			s.failLine(document.Line, "a second YAML document starts here; remove the --- and keep one configuration per file")
			return nil
		}
		only = document.Content[0]
	}
	if !errors.Is(err, io.EOF) {
		s.failSyntax(err)
		return nil
	}
	if only == nil {
		s.failLine(0, "is empty; write at least targets, with a name, url, model and two tenants")
	}
	return only
}

// syntaxRemedies recognise the usual slips from the look of the line.
var syntaxRemedies = []struct {
	line   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`[“”‘’]`), `replace the curly quotes with straight ones (")`},
	{regexp.MustCompile(`:\s+(@|\*[/ ])`), `put a value that starts with @ or * in quotes, as in "@every 5m"`},
	{regexp.MustCompile(`[{\[](.*[\s,])?\$\{`), `inside { } or [ ], put a variable in quotes, as in "${ALPHA_KEY}"`},
	{regexp.MustCompile(`(:|-)\s+\*`), "define the anchor above its alias, or put a value that starts with * in quotes"},
	{regexp.MustCompile(`"[^"]*\\`), "write a backslash twice inside double quotes, or use single quotes"},
}

// failSyntax reports a YAML error. Only the parser's fixed messages are passed
// on, since the others quote the file.
func (s *source) failSyntax(err error) {
	cause, remedy := "a value cannot be read", "check the indentation, quotes and brackets here and just above"
	var at *yaml.LoadError
	if !errors.As(err, &at) {
		s.failLine(0, "is not valid YAML; "+remedy)
		return
	}
	switch {
	case strings.HasPrefix(at.Message, "unknown anchor"):
		cause = "an alias names no anchor"
	case strings.Contains(at.Message, "tag"):
		remedy = "put a value that starts with ! in quotes"
	case at.Stage == yaml.ScannerStage || at.Stage == yaml.ParserStage:
		cause = at.Message
	}
	line := at.Mark.Line
	if at.ContextMark.Line > 0 && !strings.Contains(at.ContextMsg, "block") && !strings.Contains(at.ContextMsg, "plain") {
		line = at.ContextMark.Line // Where the quote or bracket was opened.
	}
	line = max(1, min(line, len(s.lines)))
	for _, r := range syntaxRemedies {
		if r.line.MatchString(s.lines[line-1]) {
			remedy = r.remedy
			break
		}
	}
	s.failLine(line, "is not valid YAML ("+cause+"); "+remedy)
}
