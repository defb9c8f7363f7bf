//go:build real

package real

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// cached returns the path of name in the cache folder, calling install first unless
// an earlier install ran to its end.
func cached(t *testing.T, name string, install func(path string)) string {
	t.Helper()
	root, err := os.UserCacheDir()
	must(t, err)
	path := filepath.Join(root, "crosstalk-real", name)
	if _, err := os.Stat(path + ".done"); err != nil {
		t.Logf("installing %s", path)
		must(t, os.RemoveAll(path))
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		install(path)
		must(t, os.WriteFile(path+".done", nil, 0o644))
	}
	return path
}

// condaProgram finds a program on the PATH, or else installs it from conda-forge.
func condaProgram(t *testing.T, program, spec string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	prefix := cached(t, program, func(path string) {
		run(t, nil, needed(t, "micromamba", "install "+program), "create", "-y", "-p", path, "-c", "conda-forge", spec)
	})
	return filepath.Join(prefix, "bin", program)
}

// pythonTools returns the bin folder of a virtual environment with those packages.
func pythonTools(t *testing.T, name string, packages ...string) string {
	t.Helper()
	prefix := cached(t, name, func(path string) {
		run(t, nil, needed(t, "python3", "install "+name), "-m", "venv", path)
		run(t, nil, filepath.Join(path, "bin", "pip"), append([]string{"install", "--no-compile"}, packages...)...)
	})
	return filepath.Join(prefix, "bin")
}

// modelFile returns the path of the model's GGUF.
func modelFile(t *testing.T) string {
	t.Helper()
	if path := os.Getenv("CROSSTALK_REAL_MODEL"); path != "" {
		return path
	}
	return cached(t, model+".gguf", func(path string) {
		run(t, nil, filepath.Join(pythonTools(t, "convert", "gguf", "huggingface_hub"), "python"), "convert.py", path)
	})
}

// needed finds a program that the tests cannot install themselves.
func needed(t *testing.T, program, purpose string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%s is needed to %s: %v", program, purpose, err)
	}
	return path
}

func run(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, lastOf(string(out)))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
