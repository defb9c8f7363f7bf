//go:build wild

// Package wild runs the crosstalk binary against public releases that leak, each
// beside the release that fixed it, all on loopback. docs/wild.md has the method
// and the results.
package wild

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"crosstalk/internal/testkit/testreal"
)

type fields = testreal.Fields

const (
	model = testreal.Model
	alpha = testreal.AlphaKey
	bravo = testreal.BravoKey
)

// table holds a Markdown row for each pair that has run. Pairs run one at a time.
var table []string

func TestMain(m *testing.M) {
	code := testreal.Main(m.Run)
	if len(table) > 0 {
		fmt.Printf("\n%s\n%s\n\n", tableHead, strings.Join(table, "\n"))
	}
	os.Exit(code)
}
