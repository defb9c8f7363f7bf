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

func TestFlagThatAFileWouldOverrideIsRefused(t *testing.T) {
	t.Parallel()
	path := writeConfig(t, embedded(t), "http://127.0.0.1:1", "    context_tokens: 4096\n")
	for _, args := range [][]string{
		{"--budget", "1M", "plan"}, {"--url", "http://127.0.0.1:2", "check"}, {"--listen", "127.0.0.1:0", "serve"}, {"--data-dir", t.TempDir(), "key"},
	} {
		code, _, stderr := execute(t, args[2], "--config", path, args[0], args[1])
		if wantAll(t, stderr, args[0]+" is for use without a config file"); code != couldNotRun {
			t.Errorf("%q: exit %d, want 2", args, code)
		}
	}
}

func TestTypedConfigWinsOverVariablesLeftFromEarlier(t *testing.T) {
	path := writeConfig(t, embedded(t), "http://127.0.0.1:1", "    context_tokens: 4096\n")
	t.Setenv("CROSSTALK_URL", "http://127.0.0.1:2/v1")
	t.Setenv("CROSSTALK_MODEL", "other")
	code, stdout, stderr := execute(t, "plan", "--config", path)
	wantAll(t, stdout, "prod: sim")
	if wantAll(t, stderr, "ignores CROSSTALK_URL, CROSSTALK_MODEL"); code != 0 {
		t.Errorf("exit %d, want 0", code)
	}

	t.Setenv("CROSSTALK_CONFIG", path)
	code, _, stderr = execute(t, "plan")
	if wantAll(t, stderr, "both CROSSTALK_CONFIG and CROSSTALK_URL"); code != couldNotRun {
		t.Errorf("with both as variables: exit %d, want 2", code)
	}
}
