// Command crosstalk checks, all day, that a shared LLM endpoint never shows one
// tenant's text to another.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"crosstalk/internal/base/config"
	"crosstalk/internal/base/version"
	"crosstalk/store"
)

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	Probing  probingCommands  `embed:"" group:"Probing:"`
	OnCall   onCallCommands   `embed:"" group:"On call:"`
	Evidence evidenceCommands `embed:"" group:"Evidence:"`
}

// console is where a command writes: results to out, progress and logs to err.
type console struct{ out, err io.Writer }

func (c *console) logger() *slog.Logger { return slog.New(slog.NewTextHandler(c.err, nil)) }

// openStore opens the store for a command that runs beside a server, or without one.
func (c *console) openStore(ctx context.Context, cfg *config.Config) (*store.Store, error) {
	return store.Open(ctx, storeConfig(cfg, c.logger()))
}

func storeConfig(cfg *config.Config, log *slog.Logger) store.Config {
	return store.Config{Database: cfg.Database, DataDir: cfg.DataDir, SecretKey: cfg.SecretKey, Logger: log}
}

// exitCode ends the program with that status, and has nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// couldNotRun is the status of every error that is not a verdict.
const couldNotRun = 2

func main() {
	// net/http logs a server's surplus bytes here, and those may be reply text.
	log.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	os.Exit(status(run(ctx, os.Args[1:], os.Stdout, os.Stderr), os.Stderr))
}

// status reports err and returns the exit status for it.
func status(err error, stderr io.Writer) int {
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	default:
		fmt.Fprintln(stderr, "crosstalk:", err)
		return couldNotRun
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	done := false // Kong has answered --help or --version itself.
	parser, err := kong.New(&cli{},
		kong.Name("crosstalk"),
		kong.Description("Crosstalk checks that a shared LLM endpoint never shows one tenant's text to another."),
		kong.Vars{"version": "crosstalk " + version.String()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { done = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&console{out: stdout, err: stderr}),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" || args[0] == "version" {
		args = slices.Concat(args[1:], []string{"--" + args[0]})
	}
	command, err := parser.Parse(args)
	switch {
	case done:
		return nil
	case err != nil:
		return fmt.Errorf("%w (see crosstalk --help)", err)
	}
	if err := cmp.Or(chooseServerOrStorage(command), checkOneSource(command)); err != nil {
		return err
	}
	return command.Run()
}
