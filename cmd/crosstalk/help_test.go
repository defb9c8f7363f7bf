package main

import (
	"strings"
	"testing"

	"crosstalk/internal/base/version"
)

func TestHelpAndVersionWorkAsWordsToo(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"help": "On call:", "help incident ack": "--as=NAME", "version": version.String(), "--version": version.String(),
	} {
		code, stdout, _ := execute(t, strings.Fields(line)...)
		if wantAll(t, stdout, want); code != 0 {
			t.Errorf("%s: exit %d, want 0", line, code)
		}
	}
}
