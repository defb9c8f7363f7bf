package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosstalk/internal/base/keys"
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
		if err := o.store.RotateSecretTo(ctx, storeConfig(o.cfg, nil), cmd.NewKeyFile, actor, cmd.Reason, time.Now()); err != nil {
			return "", err
		}
		if enterNow(ctx, c, o.store); cmd.NewKeyFile == "" {
			return fmt.Sprintf("Rotated. The new secret key is in %s; back it up. Earlier backups of the database still need the old one.", keys.File(o.cfg.DataDir)), nil
		}
		return fmt.Sprintf("Rotated. From its next start every process needs the key in %s, as secret_key_file or CROSSTALK_SECRET_KEY. "+
			"Earlier backups of the database still need the old one.", cmd.NewKeyFile), nil
	})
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
