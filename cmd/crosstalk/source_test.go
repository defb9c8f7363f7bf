package main

import "testing"

func TestContextTokensFlagIsReadAsTheFileReadsIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		given string
		code  int
		want  []string
	}{
		{"1,048,576", 0, []string{"window of 1.05M"}},
		{"128Ki", 0, []string{"window of 131k"}},
		{"128k", 0, []string{"window of 128k", "warning: --context-tokens (CROSSTALK_CONTEXT_TOKENS): is read as 128,000"}},
		{"131.072", couldNotRun, []string{"--context-tokens (CROSSTALK_CONTEXT_TOKENS): has a dot"}},
	} {
		code, stdout, stderr := execute(t, "plan", "--url", "http://127.0.0.1:1/v1", "--model", "m", "--key", "a,b", "--context-tokens", c.given)
		if wantAll(t, stdout+stderr, c.want...); code != c.code {
			t.Errorf("%s: exit %d, want %d", c.given, code, c.code)
		}
	}
}
