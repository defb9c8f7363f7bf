package web

import (
	"bytes"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"

	"crosstalk/docs"
)

var runbookHTML = sync.OnceValues(func() (template.HTML, error) {
	markdown := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))),
		goldmark.WithParserOptions(parser.WithAutoHeadingID()),
	)
	var html bytes.Buffer
	if err := markdown.Convert([]byte(docs.Runbook), &html, parser.WithContext(parser.NewContext(parser.WithIDs(headingIDs{})))); err != nil {
		return "", fmt.Errorf("render the runbook: %w", err)
	}
	return template.HTML(html.String()), nil // It is our own text, and goldmark drops raw HTML.
})

func showRunbook(*call, nothing) (template.HTML, error) { return runbookHTML() }

// headingIDs keeps a heading's underscores, so that a kind is its own anchor.
type headingIDs struct{}

func (headingIDs) Generate(heading []byte, _ ast.NodeKind) []byte {
	return []byte(strings.ReplaceAll(strings.ToLower(string(heading)), " ", "-"))
}

func (headingIDs) Put([]byte) {}
