package canary

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// constantsOf reads the package's source, so that a constant without an entry cannot go unseen.
func constantsOf[T ~string](t *testing.T, typeName string) (values []T) {
	t.Helper()
	paths, _ := filepath.Glob("*.go") // The pattern is sound.
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			name, _ := spec.Type.(*ast.Ident)
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && name != nil && name.Name == typeName {
				value, _ := strconv.Unquote(literal.Value) // It compiled.
				values = append(values, T(value))
			}
		}
	}
	slices.Sort(values)
	return values
}

func TestEveryKindHasACompleteEntry(t *testing.T) {
	t.Parallel()
	if declared, listed := constantsOf[Kind](t, "Kind"), slices.Sorted(slices.Values(Kinds())); !slices.Equal(declared, listed) {
		t.Errorf("the constants are %v, and the table has %v", declared, listed)
	}
	for i, k := range kinds {
		fields := []string{string(k.Verdict), string(k.Severity), string(k.Clears), k.Name, k.Title, k.Certainty, k.FirstStep}
		if slices.Contains(fields, "") || (k.followed == nowhere) != (k.symptom == "") {
			t.Errorf("%s lacks a field: %+v", k.Kind, k)
		}
		if i > 0 && k.Verdict.rank() > kinds[i-1].Verdict.rank() {
			t.Errorf("%s is listed after a lesser kind", k.Kind)
		}
	}
}

func TestEveryScenarioHasACompleteEntry(t *testing.T) {
	t.Parallel()
	if declared, listed := constantsOf[Scenario](t, "Scenario"), slices.Sorted(slices.Values(Scenarios())); !slices.Equal(declared, listed) {
		t.Errorf("the constants are %v, and the table has %v", declared, listed)
	}
	for _, s := range scenarios {
		if s.Title == "" || !s.Probeless && (s.Quorum <= 0 || s.Quorum > 1 || !s.ByLength && s.longest == 0) {
			t.Errorf("%s lacks a field: %+v", s.Scenario, s)
		}
	}
}

func TestEveryCauseIsWorded(t *testing.T) {
	t.Parallel()
	declared := constantsOf[Cause](t, "Cause")
	if len(declared) != len(causeWords) {
		t.Errorf("%d causes are declared, and %d worded", len(declared), len(causeWords))
	}
	for _, cause := range declared {
		if words := (Gap{cause, "A detail."}).String(); !strings.HasSuffix(words, ".") || strings.Contains(words, "%") {
			t.Errorf("%s is worded %q", cause, words)
		}
	}
}
