package canary

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Band is a range of prompt lengths, in tokens: above Low, up to and including
// High. A High of zero means no upper end: the band past the window.
type Band struct {
	Low  int `json:"low"`
	High int `json:"high"`
}

const (
	// lowestBandHigh is the most that the lowest band spans.
	lowestBandHigh = 512
	// shortTokens is the longest prompt that short rounds send.
	shortTokens = 2048
)

// Bands halves the window until a few hundred tokens are left, and returns the
// pieces, shortest first.
func Bands(window int) []Band {
	var bands []Band
	high := window
	for ; high > lowestBandHigh; high /= 2 {
		bands = append(bands, Band{Low: high / 2, High: high})
	}
	bands = append(bands, Band{High: high})
	slices.Reverse(bands)
	return bands
}

// PastWindow is the band of prompts that the endpoint ought to reject.
func PastWindow(window int) Band { return Band{Low: window} }

// BandOf returns the band that holds a prompt of that length.
func BandOf(tokens, window int) Band {
	for _, b := range Bands(window) {
		if tokens <= b.High {
			return b
		}
	}
	return PastWindow(window)
}

// Past reports whether b lies past the window.
func (b Band) Past() bool { return b.High == 0 && b.Low > 0 }

// Short reports whether short rounds cover b.
func (b Band) Short() bool { return b.High > 0 && b.High <= shortTokens }

func (b Band) String() string {
	switch {
	case b == Band{}:
		return "any length"
	case b.Past():
		return "past " + FormatTokens(b.Low)
	case b.Low == 0:
		return "up to " + FormatTokens(b.High)
	default:
		return FormatTokens(b.Low) + "–" + FormatTokens(b.High)
	}
}

// FormatTokens writes a count to three figures, in decimal units: 950, 4.1k,
// 681k, 1.05M.
func FormatTokens[N int | int64](n N) string {
	value := float64(n)
	for _, unit := range []string{"", "k", "M"} {
		if math.Round(value) < 1000 {
			return threeFigures(value) + unit
		}
		value /= 1000
	}
	return threeFigures(value) + "B"
}

func threeFigures(value float64) string {
	if value >= 100 {
		return strconv.Itoa(int(math.Round(value)))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.3g", value), ".0")
}

// StepOf returns the narrow range that a length is charted in: an eighth of a
// doubling, or half of one for short prompts.
func StepOf(tokens int) Band {
	perDoubling := 8.0
	if tokens <= shortTokens {
		perDoubling = 2
	}
	edge := func(step float64) int { return int(math.Exp2(step / perDoubling)) }
	step := math.Ceil(math.Log2(float64(max(tokens, 2))) * perDoubling)
	return Band{Low: edge(step - 1), High: edge(step)}
}
