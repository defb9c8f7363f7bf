package testreal

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Cached returns the path of name in the cache folder, calling install first unless
// an earlier install ran to its end.
func Cached(t *testing.T, name string, install func(path string)) string {
	t.Helper()
	root, err := os.UserCacheDir()
	Must(t, err)
	path := filepath.Join(root, "crosstalk-real", name)
	if _, err := os.Stat(path + ".done"); err != nil {
		t.Logf("installing %s", path)
		Must(t, os.RemoveAll(path))
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		install(path)
		Must(t, os.WriteFile(path+".done", nil, 0o644))
	}
	return path
}

// CondaProgram finds a program on the PATH, or else installs it from conda-forge.
func CondaProgram(t *testing.T, program, spec string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	return filepath.Join(CondaPrefix(t, program, spec), "bin", program)
}

// CondaPrefix returns the folder into which spec is installed from conda-forge.
func CondaPrefix(t *testing.T, name, spec string) string {
	t.Helper()
	return Cached(t, name, func(path string) {
		Run(t, nil, needed(t, "micromamba", "install "+name), "create", "-y", "-p", path, "-c", "conda-forge", spec)
	})
}

// PythonTools returns the bin folder of a virtual environment with those packages.
// uv installs them, so that releases of one program share the files of its dependencies.
func PythonTools(t *testing.T, name string, packages ...string) string {
	t.Helper()
	prefix := Cached(t, name, func(path string) {
		python := needed(t, "python3", "install "+name)
		uv := filepath.Join(Cached(t, "uv", func(path string) {
			Run(t, nil, python, "-m", "venv", path)
			Run(t, nil, filepath.Join(path, "bin", "pip"), "install", "uv")
		}), "bin", "uv")
		Run(t, nil, python, "-m", "venv", "--without-pip", path)
		Run(t, nil, uv, append([]string{"pip", "install", "--python", path}, packages...)...)
	})
	return filepath.Join(prefix, "bin")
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

// Run runs a program to its end, with env added to the environment.
func Run(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, lastOf(string(out)))
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
