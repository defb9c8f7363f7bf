package canary

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// A type that the list lacks could not be asked for in the audit trail.
func TestEveryTypeOfEventIsListed(t *testing.T) {
	files, _ := filepath.Glob("*.go") // The pattern is valid.
	declared := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`EventType += "(\w+)"`).FindAllSubmatch(source, -1) {
			if declared++; !slices.Contains(EventTypes(), EventType(m[1])) {
				t.Errorf("EventTypes lacks %s", m[1])
			}
		}
	}
	if declared != len(EventTypes()) {
		t.Errorf("%d types are declared, and %d listed", declared, len(EventTypes()))
	}
}
