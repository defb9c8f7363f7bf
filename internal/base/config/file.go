package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// maxFileSize bounds the config file and each file that it names.
const maxFileSize = 2 << 20

var errTooLarge = errors.New("it is over the limit of 2 MiB")

// readFile's errors do not quote the path.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, errTooLarge
	}
	return data, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// decodeText reads UTF-8 or UTF-16, with or without a byte order mark, and
// turns all line ends into \n. With an error it returns the line at fault.
func decodeText(data []byte) (text string, line int, err error) {
	if order := utf16Order(data); order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\ufeff"))
	for content := range strings.Lines(text) {
		line++
		if !utf8.ValidString(content) {
			return "", line, errors.New("is not UTF-8 or UTF-16 text; save the file as UTF-8")
		}
		if strings.ContainsFunc(content, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			return "", line, errors.New("holds a control character; remove it, and save the file as UTF-8 text")
		}
	}
	return text, 0, nil
}

// utf16Order returns the byte order of UTF-16 text, or nil for anything else.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return nil
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	default:
		return nil
	}
}

// resolve makes a path absolute: from the home folder after ~/, and otherwise
// from the config file's folder.
func (s *source) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.dir, path)
}

// pathPattern matches what is surely a path, and not a secret put in its place.
var pathPattern = regexp.MustCompile(`^(~|\.{0,2})/[\w./ -]*$|^[a-z_-]{1,24}/[\w./-]*$|^[\w./-]{1,64}\.[a-z]{3,6}$`)

// secretFile returns a file's text. Each file is read once per load.
func (s *source) secretFile(name string) (string, error) {
	path := s.resolve(name)
	if text := s.files[path]; text != "" {
		return text, nil
	}
	s.files[path] = ""
	shown := "the file"
	if pathPattern.MatchString(name) {
		shown = name
	}
	data, err := readFile(path)
	if err != nil {
		return "", absentError{fmt.Errorf("cannot read %s (%w); give the path of a file that holds the secret, absolute or from the config file's folder", shown, err)}
	}
	text, _, err := decodeText(data)
	if err != nil {
		return "", fmt.Errorf("%s %w", shown, err)
	}
	if strings.TrimSpace(text) == "" {
		return "", absentError{fmt.Errorf("%s is empty; put the secret in it", shown)}
	}
	s.files[path] = text
	return text, nil
}
