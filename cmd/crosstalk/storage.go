package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"crosstalk/internal/app/discovery"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// storage is the flags that say where the records are: a config file, or what
// serve was given in place of one.
type storage struct {
	Config string `short:"c" env:"CROSSTALK_CONFIG" placeholder:"FILE" help:"The config file."`

	DataDir  string `group:"Without a file:" env:"CROSSTALK_DATA_DIR" placeholder:"DIR" help:"Holds the embedded database and the secret key (default ./crosstalk-data)."`
	Database string `group:"Without a file:" env:"CROSSTALK_DATABASE" placeholder:"URL" help:"A Postgres URL (default: the embedded database)."`

	// slackWebhookURL is set by the one command that pages by itself.
	slackWebhookURL string
}

// loadOffline reads the config for a command that sends no probe. Without a file
// it has no target, and the embedded database must exist: a new one in the wrong
// folder would show no incidents, and sign with a key of its own.
func (f storage) loadOffline(c *console) (*config.Config, error) {
	if f.Config != "" {
		return config.LoadOffline(f.Config)
	}
	cfg, err := config.FromFlagsOffline(config.Flags{DataDir: f.DataDir, Database: f.Database, SlackWebhookURL: f.slackWebhookURL})
	if err != nil || cfg.Database != "" {
		return cfg, err
	}
	if _, err := os.Stat(filepath.Join(cfg.DataDir, store.EmbeddedFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no database in %s; give the --config, --data-dir or --database that serve or check was given", cfg.DataDir)
	}
	if f.DataDir == "" {
		fmt.Fprintf(c.err, "No --config was given, so this is the embedded database in %s.\n", cfg.DataDir)
	}
	return cfg, nil
}

// withStore runs fn on the config and its store. Templates have the targets that a
// server last found.
func (f storage) withStore(ctx context.Context, c *console, fn func(*config.Config, *store.Store) error) error {
	cfg, err := f.loadOffline(c)
	if err != nil {
		return err
	}
	s, err := c.openStore(ctx, cfg)
	if errors.Is(err, store.ErrWrongSecretKey) && f.Config == "" && f.DataDir == "" && cfg.Database != "" {
		// The key is far more likely elsewhere than lost, so a reset is not suggested.
		return fmt.Errorf("%w; beside --database, give the --data-dir or the CROSSTALK_SECRET_KEY that serve was given", store.ErrWrongSecretKey)
	} else if err != nil {
		return err
	}
	listings, err := s.Listings(ctx)
	if err == nil {
		err = fn(discovery.Expand(cfg, listings), s)
	}
	return errors.Join(err, s.Close())
}
