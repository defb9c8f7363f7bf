package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// prefix starts every leaf of version 1. The leaf's kind follows.
const prefix = `{"v":1,"record":"`

// Encoder writes leaves. Its zero value is ready to use.
type Encoder struct{ fields jsonFields }

// Encode returns the bytes that are hashed for r. They are good until the next call.
func (e *Encoder) Encode(r Record) []byte {
	f := &e.fields
	f.b = append(append(append(f.b[:0], prefix...), r.Ref().Kind.String()...), '"')
	r.Fields(f)
	f.b = append(f.b, '}')
	return f.b
}

// Decode reverses Encode. It refuses any other spelling of the same record, so
// that no two readers can take a leaf differently.
func (e *Encoder) Decode(leaf []byte) (Record, error) {
	rest, _ := bytes.CutPrefix(leaf, []byte(prefix))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	for _, kind := range Kinds() {
		if string(name) != kind.String() {
			continue
		}
		r := kind.New()
		if json.Unmarshal(leaf, r) != nil || !bytes.Equal(e.Encode(r), leaf) {
			return nil, fmt.Errorf("it is not a well-formed %s", kind)
		}
		return r, nil
	}
	return nil, errors.New("it is not a record of a kind and version that this build knows")
}

// jsonFields appends the fields that are not empty.
type jsonFields struct{ b []byte }

func (f *jsonFields) name(name string) []byte {
	return append(append(append(f.b, ',', '"'), name...), '"', ':')
}

func (f *jsonFields) Int(name string, v int64) {
	if v != 0 {
		f.b = strconv.AppendInt(f.name(name), v, 10)
	}
}

func (f *jsonFields) Optional(name string, v *int64) {
	if v != nil {
		f.b = strconv.AppendInt(f.name(name), *v, 10)
	}
}

func (f *jsonFields) Flag(name string, v bool) {
	if v {
		f.b = append(f.name(name), "true"...)
	}
}

func (f *jsonFields) Time(name string, v Time) {
	if v != 0 {
		f.b = append(v.append(append(f.name(name), '"')), '"')
	}
}

func (f *jsonFields) JSON(name string, v JSON) {
	if v != "" && v != "null" {
		f.b = append(f.name(name), v...)
	}
}

func (f *jsonFields) Text(name, v string) {
	if v != "" {
		f.b = appendString(f.name(name), v)
	}
}

// appendString escapes only what JSON requires. It is spelt out here because
// encoding/json's choice of escapes has changed between Go releases.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] < utf8.RuneSelf && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	b = append(b, s[:plain]...)
	for _, r := range s[plain:] {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r < ' ':
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
