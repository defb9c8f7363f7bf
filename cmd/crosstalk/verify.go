package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crosstalk/alert"
	"crosstalk/evidence"
	"crosstalk/evidence/document"
	"crosstalk/evidence/ledger"
)

type verifyCommand struct {
	Pack       string   `arg:"" name:"dir" help:"The pack: a folder, or a zip file."`
	Key        string   `required:"" placeholder:"KEY" help:"The public key, or a file that holds it. Take it from the operator, not from the pack."`
	Checkpoint []string `placeholder:"FILE" sep:"none" help:"Checkpoints that you kept from earlier: a file, or a folder of them. May be repeated."`
}

// notWhole is the status of a pack that fails.
const notWhole exitCode = 1

func (cmd verifyCommand) Run(ctx context.Context, c *console) error {
	key, err := readPublicKey(cmd.Key)
	if err != nil {
		return err
	}
	earlier, err := readCheckpointFiles(cmd.Checkpoint)
	if err != nil {
		return err
	}
	info, err := os.Stat(cmd.Pack)
	if err != nil {
		return fmt.Errorf("open the pack: %w", err)
	}
	pack := os.DirFS(cmd.Pack)
	if !info.IsDir() {
		z, err := zip.OpenReader(cmd.Pack)
		if err != nil {
			return fmt.Errorf("%s is neither a pack's folder nor a zip file: %w", cmd.Pack, err)
		}
		defer z.Close()
		pack = z
	}
	v, err := evidence.Verify(ctx, pack, key, earlier...)
	if err != nil {
		return err
	}
	return printVerification(c.out, v)
}

func printVerification(w io.Writer, v *evidence.Verification) error {
	if len(v.Problems) > 0 {
		fmt.Fprintln(w, "FAILED: the pack is not whole. Do not rely on it.")
		for _, problem := range v.Problems {
			fmt.Fprintln(w, "  -", alert.Printable(problem))
		}
		return notWhole
	}
	fmt.Fprintf(w, "OK: the pack is whole. Its %d records are signed, complete for the period, and give its summary.\n", v.Records)
	fmt.Fprintf(w, "%s\nIt was made at %s.\n", document.Brief(v.Summary), utcStamp(v.Summary.Scope.Made.UTC()))
	if v.Checkpoints > 0 {
		fmt.Fprintf(w, "Earlier checkpoints that it extends: %d.\n", v.Checkpoints)
	} else {
		fmt.Fprintln(w, "Without --checkpoint, a past that the key's holder rewrote would not show.")
	}
	for _, notice := range v.Notices {
		fmt.Fprintln(w, "Note:", alert.Printable(notice))
	}
	return nil
}

// The most that a file given to verify may hold.
const (
	mostKeyBytes        = 4 << 10
	mostCheckpointBytes = 64 << 20
)

func readPublicKey(given string) (string, error) {
	_, textErr := ledger.ParseKey(given)
	if textErr == nil {
		return strings.TrimSpace(given), nil
	}
	text, err := readAtMost(given, mostKeyBytes)
	if err != nil {
		// What was given may be a secret, pasted by mistake, so it is not repeated.
		return "", fmt.Errorf("--key names no key file that can be read, and is %w", textErr)
	}
	if _, err := ledger.ParseKey(string(text)); err != nil {
		return "", fmt.Errorf("what %s holds is %w", given, err)
	}
	return strings.TrimSpace(string(text)), nil
}

func readCheckpointFiles(paths []string) ([]evidence.Earlier, error) {
	var files []evidence.Earlier
	for _, path := range paths {
		names := []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			names, _ = fs.Glob(os.DirFS(path), "checkpoints*.txt") // The pattern is valid.
			if len(names) == 0 {
				return nil, fmt.Errorf("--checkpoint: %s holds no file named checkpoints*.txt", path)
			}
			for i, name := range names {
				names[i] = filepath.Join(path, name)
			}
		}
		for _, name := range names {
			text, err := readAtMost(name, mostCheckpointBytes)
			if err != nil {
				return nil, fmt.Errorf("--checkpoint: %w", err)
			}
			files = append(files, evidence.Earlier{Name: name, Text: text})
		}
	}
	return files, nil
}

func readAtMost(path string, most int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, most+1))
	if int64(len(data)) > most {
		err = fmt.Errorf("%s is larger than %d bytes", path, most)
	}
	return data, errors.Join(err, f.Close())
}
