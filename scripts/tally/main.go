// Tally reads the output of go test -json. It prints each package's result and
// the output of what failed or was skipped, and exits 1 unless every test passed.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	if !run(os.Stdin, os.Stdout) {
		os.Exit(1)
	}
}

type event struct{ Action, Package, Test, Output string }

type tally struct {
	out    io.Writer
	counts map[string]int                 // Tests, by the action that ended them.
	held   map[string]map[string][]string // Output of running tests, by package and test.
	broken bool                           // A package failed, perhaps outside any test.
}

func run(in io.Reader, out io.Writer) bool {
	t := tally{out: out, counts: map[string]int{}, held: map[string]map[string][]string{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e.Output = lines.Text() + "\n"
		}
		t.add(e)
	}
	if err := lines.Err(); err != nil {
		t.add(event{Action: "fail", Output: err.Error() + "\n"})
	}
	passed, failed, skipped := t.counts["pass"], t.counts["fail"], t.counts["skip"]
	if skipped > 0 {
		fmt.Fprintln(out, "A skipped test counts as a failure here.")
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", passed, failed, skipped)
	return passed > 0 && failed+skipped == 0 && !t.broken
}

func (t *tally) add(e event) {
	if t.held[e.Package] == nil {
		t.held[e.Package] = map[string][]string{}
	}
	running := t.held[e.Package]
	switch {
	case e.Test == "":
		if e.Output != "PASS\n" {
			fmt.Fprint(t.out, e.Output)
		}
		if e.Action == "fail" {
			t.broken = true
			// A panic or a timeout leaves tests without an ending of their own.
			for _, test := range slices.Sorted(maps.Keys(running)) {
				fmt.Fprint(t.out, strings.Join(running[test], ""))
			}
		}
	case e.Action == "output":
		running[e.Test] = append(running[e.Test], e.Output)
	case e.Action == "pass" || e.Action == "fail" || e.Action == "skip":
		t.counts[e.Action]++
		if e.Action != "pass" {
			fmt.Fprint(t.out, strings.Join(running[e.Test], ""))
		}
		delete(running, e.Test)
	}
}
