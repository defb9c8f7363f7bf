package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Load reads and checks a YAML or JSON file. Relative paths in it start at its
// folder. Every error is an *Error.
func Load(path string) (*Config, error) { return load(path, strict) }

// LoadOffline is Load for commands that send no probe or alert and serve no
// page. Tenants', receivers' and users' secrets whose variables or files are
// absent are left empty. The database and the secret key are still required.
func LoadOffline(path string) (*Config, error) { return load(path, offline) }

// Parse is Load for text that is already in memory. It treats name as the
// file's path, in messages and for relative paths.
func Parse(name string, data []byte) (*Config, error) {
	return newSource(name, filepath.Dir(name)).readText(data)
}

// purpose says which secrets a reading can do without.
type purpose int

const (
	strict purpose = iota
	offline
	toServe
)

func load(path string, purpose purpose) (*Config, error) {
	dir, regular := ".", false // A pipe has no folder of its own, and cannot be read again.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		dir, regular = filepath.Dir(path), true
	}
	s := newSource(path, dir)
	s.purpose = purpose
	data, err := readFile(path)
	if err != nil {
		s.failLine(0, fmt.Sprintf("cannot be read (%v); give the path of a YAML or JSON config file", err))
		return s.read(nil)
	}
	c, err := s.readText(data)
	if err == nil && regular {
		c.Path = filepath.Join(s.dir, filepath.Base(path))
		c.Files = slices.Insert(c.Files, 0, c.Path)
	}
	return c, err
}

// source is one reading of a file, or of flags.
type source struct {
	name    string // Empty for flags.
	dir     string // Where relative paths start.
	purpose purpose
	// targetless is set for flags that say only where the records and alerts go.
	targetless bool
	lines      []string
	root       *node

	values   int               // Counted towards maxValues.
	files    map[string]string // Text by path, or "" for one that could not be used.
	problems problemList
	warnings problemList
}

func newSource(name, dir string) *source {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return &source{name: name, dir: dir, files: map[string]string{}}
}

func (s *source) readText(data []byte) (*Config, error) {
	if len(data) > maxFileSize {
		s.failLine(0, fmt.Sprintf("cannot be read (%v); share settings through defaults", errTooLarge))
		return s.read(nil)
	}
	root := s.parse(data)
	s.warnOfIdleVariables()
	return s.read(root)
}

// read checks the configuration under root, which is nil after a problem.
func (s *source) read(root *node) (*Config, error) {
	var c Config
	if s.root = root; root != nil {
		root.children = slices.DeleteFunc(root.children, isAside)
		form := configForm
		if s.targetless {
			form = targetlessForm
		}
		c = form.read(root).Config
	}
	if problems := s.problems.sorted(); len(problems) > 0 {
		return nil, &Error{Problems: problems}
	}
	c.Files = slices.Sorted(maps.Keys(s.files))
	c.Warnings = s.warnings.sorted()
	return &c, nil
}

// gaveUp reports that there are far more problems than anyone will be shown.
func (s *source) gaveUp() bool { return len(s.problems.list) >= 20*maxShown }

// fileOrFlags picks the remedy that fits where the configuration came from.
func (s *source) fileOrFlags(inFile, inFlags string) string {
	if s.name == "" {
		return inFlags
	}
	return inFile
}
