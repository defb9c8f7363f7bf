package endpoint

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape decodes the JSON escapes in any text. A backslash that starts none stays.
func unescape(s string) string {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for ; i >= 0; i = strings.IndexByte(s, '\\') {
		r, width := escapeAt(s[i:])
		out.WriteString(s[:i])
		out.WriteRune(r)
		s = s[i+width:]
	}
	out.WriteString(s)
	return out.String()
}

func escapeAt(s string) (r rune, width int) {
	if len(s) >= 2 {
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	high, ok := codeUnit(s)
	if !ok {
		return '\\', 1
	}
	if low, ok := codeUnit(s[6:]); ok {
		if pair := utf16.DecodeRune(high, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return high, 6
}

// codeUnit reads the \uXXXX that s starts with.
func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
