package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/testpg"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

func TestFileWrittenAfterItWasReadCountsAsChanged(t *testing.T) {
	files := []string{filepath.Join(t.TempDir(), "crosstalk.yaml")}
	if err := os.WriteFile(files[0], []byte("targets: []"), 0o600); err != nil {
		t.Fatal(err)
	}
	if contentsAsOf(files, time.Now().Add(time.Hour)) != contents(files) {
		t.Error("a file that has stood still counts as changed")
	}
	if contentsAsOf(files, time.Now().Add(-time.Hour)) == contents(files) {
		t.Error("a file written since counts as loaded")
	}
}

func TestReloadNamesTheFieldThatTakesARestart(t *testing.T) {
	for field, cfg := range map[string]*config.Config{
		"listen": {Listen: "127.0.0.1:1"}, "data_dir": {DataDir: "other"}, "database": {Database: "postgres://user:password@127.0.0.1/db"},
	} {
		err := needsRestart(&config.Config{}, cfg)
		if err == nil || !strings.HasPrefix(err.Error(), field+" changed") || strings.Contains(err.Error(), "password") {
			t.Errorf("%s: %v", field, err)
		}
	}
}
