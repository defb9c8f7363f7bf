package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/keys"
	"crosstalk/store"
)

type secretCommands struct {
	Rotate secretRotateCommand `cmd:"" help:"Wrap the stored keys under a new secret key. Nothing is lost."`
	Reset  secretResetCommand  `cmd:"" help:"Carry on after the secret key is lost. Stored reply text is given up."`
}

type secretRotateCommand struct {
	onCallActor
	NewKeyFile string `placeholder:"FILE" help:"A file that holds the new secret key; one is generated there if it does not exist. Leave out to replace the key kept in data_dir."`
	Reason     string `placeholder:"TEXT" help:"Why, for the record."`
}

func (cmd secretRotateCommand) Run(ctx context.Context, c *console) error {
	return cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		old, path, kept := o.cfg.SecretKey, cmd.NewKeyFile, keys.File(o.cfg.DataDir)
		inDataDir := old == ""
		if inDataDir {
			var err error
			if old, err = keys.Read(o.cfg.DataDir); err != nil {
				return "", err
			}
		}
		switch {
		case path == "" && !inDataDir:
			return "", errors.New("the secret key is set by the config or the environment, so Crosstalk cannot replace it; " +
				"give --new-key-file FILE, and then give that key to every replica")
		case path == "":
			path = kept + ".new"
		}
		// The new key is on disk before the database needs it, so a crash loses nothing.
		next, err := readOrCreateSecret(path)
		if err != nil {
			return "", err
		}
		if err := o.store.RotateSecret(ctx, old, next, actor, cmd.Reason, time.Now()); err != nil {
			return "", err
		}
		if cmd.NewKeyFile == "" {
			if err := os.Rename(path, kept); err != nil {
				return "", fmt.Errorf("the database now needs the key in %s; move it to %s: %w", path, kept, err)
			}
		}
		if enterNow(ctx, c, o.store); cmd.NewKeyFile == "" {
			return fmt.Sprintf("Rotated. The new secret key is in %s; back it up. Earlier backups of the database still need the old one.", kept), nil
		}
		return fmt.Sprintf("Rotated. From its next start every process needs the key in %s, as secret_key_file or CROSSTALK_SECRET_KEY. "+
			"Earlier backups of the database still need the old one.", path), nil
	})
}

// shortestSecret is what the config demands of a secret key too.
const shortestSecret = 16

func readOrCreateSecret(path string) (canary.Secret, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = f.WriteString(string(keys.Generate()) + "\n")
		err = errors.Join(err, f.Sync(), f.Close())
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("write the new secret key: %w", err)
	}
	text, err := readAtMost(path, mostKeyBytes)
	if err != nil {
		return "", fmt.Errorf("read the new secret key: %w", err)
	}
	secret := strings.TrimSpace(string(text))
	if len(secret) < shortestSecret || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one key of at least %d ASCII characters, without spaces; name a new file to have one generated", path, shortestSecret)
	}
	return canary.Secret(secret), nil
}

type secretResetCommand struct {
	onCallActor
	Reason        string `required:"" placeholder:"TEXT" help:"How the key was lost, for the record."`
	GiveUpReplies bool   `help:"Confirm that all stored reply text is given up for good."`
}

func (cmd secretResetCommand) Run(ctx context.Context, c *console) error {
	if !cmd.GiveUpReplies {
		return errors.New("a reset gives up all stored reply text, and changes the public key that auditors hold; " +
			"if the secret key is truly lost, stop every replica and run this again with --give-up-replies")
	}
	cfg, err := cmd.loadOffline(c)
	if err != nil {
		return err
	}
	actor, err := cmd.actor()
	if err != nil {
		return err
	}
	reset, err := store.ResetKeys(ctx, storeConfig(cfg, c.logger()), actor, cmd.Reason, time.Now())
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "The keys are reset, and probing can resume. Stored replies given up: %d.\n", reset.Replies)
	if cfg.SecretKey == "" {
		fmt.Fprintf(c.out, "The secret key is in %s; back it up.\n", keys.File(cfg.DataDir))
	}
	if reset.OldKey != "" {
		fmt.Fprintln(c.out, "Earlier packs verify with:", reset.OldKey)
	}
	fmt.Fprintln(c.out, "New packs verify with:", reset.NewKey)
	return nil
}
