package web

import (
	"bytes"
	"io"
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// markedText is a text and the whole markers in it.
type markedText struct {
	Text    string     `json:"text"`
	Markers []markerAt `json:"markers" doc:"In order, without overlaps."`
}

type markerAt struct {
	ProbeID marker.ID `json:"probe_id" doc:"The probe that first sent it."`
	Start   int       `json:"start" doc:"In bytes of UTF-8."`
	End     int       `json:"end"`
	Foreign bool      `json:"foreign" doc:"It is the marker of a finding's donor."`
}

// piece is a run of a text: one marker, or what lies between two.
type piece struct {
	Text   string
	Marker *markerAt
}

// Pieces cuts the text at its markers.
func (t markedText) Pieces() []piece {
	var pieces []piece
	at := 0
	for _, m := range t.Markers {
		pieces = append(pieces, piece{Text: t.Text[at:m.Start]}, piece{t.Text[m.Start:m.End], &m})
		at = m.End
	}
	return append(pieces, piece{Text: t.Text[at:]})
}

// mark finds the markers in a reply's text. A scan gives only the first sighting
// of each, so it is repeated on what is left, a bounded number of times.
func mark(key *marker.Key, text string, foreign map[marker.ID]bool) markedText {
	t, at := markedText{Text: text, Markers: []markerAt{}}, 0
	for range 32 {
		from := at
		for _, s := range key.Scan(text[from:]) {
			if from+s.Start >= at {
				at = from + s.End
				t.Markers = append(t.Markers, markerAt{s.ID, from + s.Start, at, foreign[s.ID]})
			}
		}
		if at == from {
			break
		}
	}
	return t
}

// How many bytes of a prompt an excerpt shows before and after its first marker.
const excerptBefore, excerptAfter = 130, 220

// excerptOf generates a probe's prompt as far as its marker. It is nil if the
// probe sent no prompt, or one from a generator that this build lacks.
func excerptOf(p canary.Probe, foreign bool) *markedText {
	if p.Delivery.Fetch != "" {
		return nil
	}
	spelling, r, length := []byte(p.Prompt.Marker), p.Prompt.Reader(), p.Prompt.Len()
	if !p.Delivery.Shape.SendsPrompt() && p.Outcome.Code != canary.SentPlain {
		r, length = strings.NewReader(p.Prompt.Statement()), len(p.Prompt.Statement())
	}
	window, chunk := []byte(nil), make([]byte, 16<<10)
	read, at := 0, -1
	for at < 0 || len(window) < at+len(spelling)+excerptAfter {
		n, err := r.Read(chunk)
		if err == io.EOF {
			break
		} else if err != nil {
			return nil
		}
		if at < 0 {
			window = window[max(0, len(window)-excerptBefore-len(spelling)):]
		}
		window, read = append(window, chunk[:n]...), read+n
		at = bytes.Index(window, spelling)
	}
	start, end := max(0, at-excerptBefore), min(len(window), max(at, 0)+len(spelling)+excerptAfter)
	t := markedText{Text: string(window[start:end]), Markers: []markerAt{}}
	offset := read - len(window)
	if _, rest, ok := strings.Cut(t.Text, " "); ok && offset+start > 0 {
		t.Text = "… " + rest
	}
	if i := strings.LastIndex(t.Text, " "); i > 0 && offset+end < length {
		t.Text = t.Text[:i] + " …"
	}
	for from := 0; len(spelling) > 0; {
		i := strings.Index(t.Text[from:], p.Prompt.Marker)
		if i < 0 {
			break
		}
		t.Markers = append(t.Markers, markerAt{p.MarkerID, from + i, from + i + len(spelling), foreign})
		from += i + len(spelling)
	}
	return &t
}
