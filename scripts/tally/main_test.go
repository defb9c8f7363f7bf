package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyARunWhereEveryTestPassedSucceeds(t *testing.T) {
	test := func(name, ending string) string {
		return fmt.Sprintf(`{"Action":"output","Package":"p","Test":%q,"Output":"said %s\n"}`+"\n"+
			`{"Action":%q,"Package":"p","Test":%[1]q}`+"\n", name, name, ending)
	}
	const packageFailed = `{"Action":"fail","Package":"p"}`
	for name, c := range map[string]struct {
		events, want string
		succeeds     bool
	}{
		"pass":             {test("A", "pass"), "1 passed, 0 failed, 0 skipped\n", true},
		"package untested": {test("A", "pass") + `{"Action":"skip","Package":"q"}`, "1 passed, 0 failed, 0 skipped\n", true},
		"failure":          {test("A", "pass") + test("B", "fail"), "said B\n1 passed, 1 failed, 0 skipped\n", false},
		"skip":             {test("A", "pass") + test("B", "skip"), "said B\nA skipped test counts as a failure here.\n1 passed, 0 failed, 1 skipped\n", false},
		"timeout":          {test("A", "pass") + test("B", "pause") + packageFailed, "said B\n1 passed, 0 failed, 0 skipped\n", false},
		"no tests":         {"not JSON", "not JSON\n0 passed, 0 failed, 0 skipped\n", false},
	} {
		var out strings.Builder
		if succeeds := run(strings.NewReader(c.events), &out); succeeds != c.succeeds || out.String() != c.want {
			t.Errorf("%s: got %v and %q, want %v and %q", name, succeeds, out.String(), c.succeeds, c.want)
		}
	}
}
