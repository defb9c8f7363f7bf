package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"crosstalk/internal/app/service"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/version"
	"crosstalk/store"
)

type serveCommand struct {
	source
	Listen          string `group:"Without a file:" env:"CROSSTALK_LISTEN" placeholder:"ADDRESS" help:"Where the UI listens (default 127.0.0.1:8080)."`
	Schedule        string `group:"Without a file:" env:"CROSSTALK_SCHEDULE" help:"When short rounds run (default @every 5m)."`
	DeepSchedule    string `group:"Without a file:" env:"CROSSTALK_DEEP_SCHEDULE" help:"When deep rounds run (default @daily)."`
	SlackWebhookURL string `group:"Without a file:" env:"CROSSTALK_SLACK_WEBHOOK_URL" placeholder:"URL" help:"Where alerts go."`

	LogFormat string     `enum:"text,json" default:"text" env:"CROSSTALK_LOG_FORMAT" help:"text or json."`
	LogLevel  slog.Level `default:"info" env:"CROSSTALK_LOG_LEVEL" help:"debug, info, warn or error."`
}

func (c *serveCommand) Run(ctx context.Context, con *console) error {
	// From here on a hang-up asks for a reload, and no longer ends the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	load := func() (*config.Config, error) {
		if c.Config != "" {
			return config.LoadToServe(c.Config)
		}
		return c.read(config.Flags{Listen: c.Listen, Schedule: c.Schedule, DeepSchedule: c.DeepSchedule, SlackWebhookURL: c.SlackWebhookURL})
	}
	cfg, err := load()
	if err != nil {
		return err
	}
	options := &slog.HandlerOptions{Level: c.LogLevel}
	log := slog.New(slog.NewTextHandler(con.err, options))
	if c.LogFormat == "json" {
		log = slog.New(slog.NewJSONHandler(con.err, options))
	}

	where := storeConfig(cfg, log)
	where.Serve = true
	s, err := store.Open(ctx, where)
	if err != nil {
		return err
	}
	defer s.Close()
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; set listen to a free address", err)
	}

	svc := service.New(service.Options{Config: cfg, Load: load, Reload: hangups, Store: s, Listener: listener, Logger: log})
	log.Info("serving", "url", svc.URL(), "targets", len(cfg.Targets), "templates", len(cfg.Templates), "version", version.String())
	for _, warning := range cfg.Warnings {
		log.Warn("the config may not mean what it says", "warning", warning)
	}
	if len(cfg.Alerts) == 0 {
		log.Warn("no alert receiver is set, so incidents show only in the UI and the metrics")
	}
	return svc.Run(ctx)
}
