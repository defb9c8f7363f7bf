package config

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"crosstalk/internal/base/prose"
)

var (
	countPattern   = regexp.MustCompile(`^\+?([0-9][0-9.,_' ]*?(?:e[-+]?[0-9]{1,2})?) ?(ki|mi|gi|k|m|g|b|)(?: ?tokens)?$`)
	decimalPattern = regexp.MustCompile(`^(0|[1-9][0-9]*)?(\.[0-9]+)?(e[-+]?[0-9]{1,2})?$`)
	groupedPattern = regexp.MustCompile(`^[1-9][0-9]{0,2}(([,_' ][0-9]{3})+(\.[0-9]+)?|(\.[0-9]{3}){2,})$`)
	// 131.072 is a whole number in Germany and a fraction in Britain.
	dottedPattern = regexp.MustCompile(`^[1-9][0-9]{0,2}\.[0-9]{3}$`)

	typographic = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
	multipliers = map[string]int64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "b": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}
)

// parseDecimal reads a number that may have its thousands grouped.
func parseDecimal(text string) (*big.Rat, bool) {
	if groupedPattern.MatchString(text) {
		if strings.Count(text, ".") > 1 {
			text = strings.ReplaceAll(text, ".", "")
		}
		text = strings.NewReplacer(",", "", "_", "", "'", "", " ", "").Replace(text)
	}
	if text = strings.ToLower(text); len(text) > 30 || !decimalPattern.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// parseCount reads 1048576, 1,048,576, 128k (thousands) or 128Ki (1,024s).
func parseCount(text string) (int64, error) {
	errForm := errors.New("is not a positive whole number; write one such as 4096, 1,048,576, 128k (128,000) or 128Ki (131,072)")
	match := countPattern.FindStringSubmatch(strings.ToLower(typographic.Replace(text)))
	if match == nil {
		return 0, errForm
	}
	if match[2] == "" && dottedPattern.MatchString(match[1]) {
		return 0, errors.New("has a dot that could mark thousands or a fraction; write the digits alone")
	}
	number, ok := parseDecimal(match[1])
	if !ok || !number.Mul(number, big.NewRat(multipliers[match[2]], 1)).IsInt() {
		return 0, errForm
	}
	if !number.Num().IsInt64() {
		return 0, errors.New("is too large; check the number of digits")
	}
	return number.Num().Int64(), nil
}

func count[T int | int64](least, most T) form[T] {
	s := typed("integer", "string").with("minimum", least).with("maximum", most)
	return single(s, func(text string) (T, error) {
		n, err := parseCount(text)
		if err == nil && (n < int64(least) || n > int64(most)) {
			err = fmt.Errorf("is out of range; write a number from %s to %s, or leave it out", prose.Number(int64(least)), prose.Number(int64(most)))
		}
		return T(n), err
	})
}

const mostTokens = 100_000_000

// Prompt lengths run from the shortest that holds markers and a question.
var tokensForm = count(512, mostTokens)

// windowForm says how it read 128k or 1M, since windows are quoted both ways.
var windowForm = checked(tokensForm, func(n *node, tokens int) {
	text, _ := n.value()
	unit := countPattern.FindStringSubmatch(strings.ToLower(typographic.Replace(text)))[2]
	if unit != "k" && unit != "m" {
		return
	}
	if units := int64(tokens) / multipliers[unit]; units*multipliers[unit] == int64(tokens) && units&(units-1) == 0 {
		n.warn("is read as %s; if the window is %s, write that, or probes between the two will count as accepted past the limit",
			prose.Number(int64(tokens)), prose.Number(units*multipliers[unit+"i"]))
	}
})

var shareForm = single(typed("number", "string"), func(text string) (float64, error) {
	digits, percent := strings.CutSuffix(text, "%")
	share, ok := parseDecimal(strings.TrimSpace(digits))
	if ok && percent {
		share.Quo(share, big.NewRat(100, 1))
	}
	if !ok || share.Sign() == 0 || share.Cmp(big.NewRat(1, 1)) > 0 {
		return 0, errors.New("is not a share; write one such as 99.5% or 0.995")
	}
	value, _ := share.Float64()
	return value, nil
})
