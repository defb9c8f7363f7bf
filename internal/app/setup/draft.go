package setup

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"crosstalk/canary"
)

//go:embed draft.yaml.tmpl
var draftText string

var draft = template.Must(template.New("draft").Funcs(template.FuncMap{"quote": quote}).Parse(draftText))

// quote writes text so that the config reads it back as it is, with no variable expanded.
func quote(text string) string { return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) }

// KeysDir is the folder that holds the keys of the config at path.
func KeysDir(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + "-keys" }

// Vacant fails if Write would replace anything, or has no folder to write in.
func Vacant(path string, replace bool) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("--out: there is no folder %s; make it, or choose another", filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--out: %s is not a file; give a name such as crosstalk.yaml", path)
	}
	for _, name := range []string{path, KeysDir(path)} {
		if _, err := os.Lstat(name); err == nil && !replace {
			return fmt.Errorf("--out: %s exists; choose another file, or replace it with --force", name)
		}
	}
	return nil
}

// Write writes the config to path. Each key goes into a file of its own in KeysDir,
// which only this user can read and which git ignores.
func (f *Found) Write(path string) error {
	dir := KeysDir(path)
	var text bytes.Buffer
	if err := draft.Execute(&text, struct {
		*Found
		KeysDir string
	}{f, filepath.Base(dir)}); err != nil {
		return err
	}
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600))
	for _, tenant := range f.Target.Tenants {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, tenant.Name+".key"), []byte(tenant.Key+"\n"), 0o600))
	}
	if err == nil {
		err = os.WriteFile(path, text.Bytes(), 0o600) // The URL's query may hold a secret.
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// DailyCost words what the schedules will send in a day.
func (f *Found) DailyCost() string {
	budget, text := f.Target.Budget, f.cost(f.Plan.Scheduled())
	if f.Plan.Paced {
		return fmt.Sprintf("the budget's %s a day, though the schedules ask for %s", budget.Format(f.Plan.Daily), text)
	}
	return fmt.Sprintf("about %s a day, and at most %s when it follows something up", text, budget.Format(f.Plan.Daily))
}

// CheckCost words what one round of each schedule sends, which is about what a check does.
func (f *Found) CheckCost() string {
	var once canary.Spend
	for _, line := range f.Plan.Lines {
		once = once.Plus(line.Cost)
	}
	return "about " + f.cost(once)
}

func (f *Found) cost(s canary.Spend) string {
	text := canary.FormatTokens(s.Tokens) + " tokens"
	if s.Money > 0 {
		text += " (" + f.Target.Budget.FormatMoney(s.Money) + ")"
	}
	return text
}

// EngineSummary names the engine, or is empty if none was recognised.
func (f *Found) EngineSummary() string {
	if len(f.Engine.Workers) == 0 {
		return string(f.Engine.Kind)
	}
	text := strings.TrimSpace(string(f.Engine.Kind) + " " + f.Engine.Workers[0].Version)
	if pool := f.Engine.Pool(); pool > 0 {
		text += ", with a pool of " + canary.FormatTokens(pool) + " tokens"
	}
	return text
}

// OthersSummary names the first of the other models.
func (f *Found) OthersSummary() string { return some(f.Others) }
