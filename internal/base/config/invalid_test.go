package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInvalidFilesGiveTheirMessages(t *testing.T) {
	setEnvironment(t)
	t.Chdir("testdata/invalid")
	for _, path := range must(filepath.Glob("*.yaml")) {
		t.Run(path, func(t *testing.T) {
			_, err := Load(path)
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("error = %v, want an *Error", err)
			}
			if strings.Contains(err.Error(), secretWord) {
				t.Errorf("a secret shows in:\n%v", err)
			}
			golden(t, strings.TrimSuffix(path, ".yaml")+".txt", err.Error()+"\n")
		})
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{
		dir:                  "is a directory",
		dir + "/absent.yaml": "absent.yaml: cannot be read (no such file or directory)",
		write(t, dir+"/large.yaml", strings.Repeat("#", maxFileSize+1)):                     "over the limit of 2 MiB",
		write(t, dir+"/latin1.yaml", oneTarget("# caf\xe9")):                                "latin1.yaml:6: is not UTF-8",
		write(t, dir+"/nul.yaml", oneTarget("api: \x00")):                                   "nul.yaml:6: holds a control character",
		write(t, dir+"/nbsp.yaml", oneTarget("\u00a0api: gemini")):                          "nbsp.yaml:6: has a non-breaking space",
		write(t, dir+"/colon.yaml", oneTarget("api:\u00a0gemini")):                          "colon.yaml:6: has a non-breaking space",
		write(t, dir+"/fenced.yaml", "```yaml\n"+oneTarget()):                               "fenced.yaml:1: is a Markdown fence",
		write(t, dir+"/comment.json", "{\n// Note.\n}"):                                     "comment.json:2: is a comment",
		write(t, dir+"/deep.yaml", "x-a: "+strings.Repeat("[", 40)+strings.Repeat("]", 40)): "nested over 32 deep",
	} {
		_, err := Load(path)
		wantError(t, err, want)
	}
}

func TestDefaultsCountTowardsTheLimitOncePerTarget(t *testing.T) {
	text := "defaults: {body: {pad: " + strings.Repeat("x", 1<<20) + "}}\ntargets:\n" + strings.Repeat("  - {name: t}\n", 200)
	_, err := Parse("big.yaml", []byte(text))
	var e *Error
	if !errors.As(err, &e) || !strings.Contains(fmt.Sprint(e.Problems), "over 500,000 values") {
		t.Errorf("error = %.300v, want the limit named", err)
	}
}

func TestSharedHeadersCountTowardsTheLimitOncePerTenant(t *testing.T) {
	text := "targets:\n  - headers: {X-Pad: " + strings.Repeat("x", 1<<18) + "}\n    tenants:\n"
	for i := range 500 {
		text += fmt.Sprintf("      - {name: t%d, key: k%[1]d}\n", i)
	}
	_, err := Parse("big.yaml", []byte(text))
	wantError(t, err, "over 500,000 values")
}

func TestLongListOfProblemsIsCutShort(t *testing.T) {
	_, err := Parse("many.yaml", []byte(oneTarget()+"alerts:\n"+strings.Repeat("  - {type: none}\n", 60)))
	wantError(t, err, "\nand 10 more problems")
}

func FuzzParseGivesAConfigOrProblems(f *testing.F) {
	setEnvironment(f)
	for _, path := range append(must(filepath.Glob("testdata/invalid/*.yaml")), "testdata/full.yaml", "testdata/minimal.yaml") {
		if !strings.Contains(path, "bomb") {
			f.Add(must(os.ReadFile(path)))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// Renaming the file fields keeps the fuzzer from opening paths it invents.
		text := strings.ReplaceAll(string(data), fileSuffix, "_path")
		c, err := Parse("fuzz.yaml", []byte(text))
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || len(e.Problems) == 0 {
				t.Fatalf("error = %#v, want problems", err)
			}
			return
		}
		for _, target := range c.Targets {
			if target.Name == "" || target.URL == "" || target.Model == "" || len(target.Tenants) < 2 || target.Caps.Concurrency < 1 {
				t.Fatalf("accepted an incomplete target: %+v", target)
			}
		}
	})
}
