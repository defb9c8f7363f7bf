package ledger

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Administration names the log of what concerns no one target. Every other log
// has its target's name.
const Administration = ""

const (
	administrationOrigin = "crosstalk/administration"
	targetOrigin         = "crosstalk/targets/"
)

var strictBase64 = base64.StdEncoding.Strict()

// Describe names a log in a sentence.
func Describe(log string) string {
	if log == Administration {
		return "the administration log"
	}
	return fmt.Sprintf("the log of target %q", log)
}

// Origin names a log in checkpoints and packs.
func Origin(log string) string {
	if log == Administration {
		return administrationOrigin
	}
	return targetOrigin + log
}

// Checkpoint commits to a log's leaves up to the end of a page.
type Checkpoint struct {
	Log  string
	Tree tlog.Tree
	At   Time
}

// Text is what is signed: origin, size, root hash and time, a line each.
func (c Checkpoint) Text() string {
	return fmt.Sprintf("%s\n%d\n%s\n%s\n", Origin(c.Log), c.Tree.N, c.Tree.Hash, c.At)
}

// SplitNotes splits signed notes that were written one after another.
func SplitNotes(data []byte) [][]byte {
	var notes [][]byte
	for len(data) > 0 {
		end := len(data)
		if sig := bytes.Index(data, []byte("\n\n")); sig >= 0 {
			if line := bytes.IndexByte(data[sig+2:], '\n'); line >= 0 {
				end = sig + 2 + line + 1
			}
		}
		notes, data = append(notes, data[:end]), data[end:]
	}
	return notes
}

// OpenCheckpoint reads a checkpoint that one of the keys has signed.
func OpenCheckpoint(signed []byte, keys ...note.Verifier) (Checkpoint, error) {
	text, err := Open(signed, keys...)
	if err != nil {
		return Checkpoint{}, err
	}
	var c Checkpoint
	if lines := strings.Split(text, "\n"); len(lines) == 5 {
		if lines[0] != administrationOrigin {
			c.Log = strings.TrimPrefix(lines[0], targetOrigin)
		}
		// What fails to parse also fails the comparison below.
		c.Tree.N, _ = strconv.ParseInt(lines[1], 10, 64)
		c.Tree.Hash, _ = tlog.ParseHash(lines[2])
		c.At = ParseTime(lines[3])
	}
	if c.Text() != text {
		return Checkpoint{}, errors.New("it is not a checkpoint")
	}
	return c, nil
}
