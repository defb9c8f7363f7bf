package endpoint

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"crosstalk/canary"
)

// complaint says what a reply's error shows about the prompt's length. waits reports
// that the reply asked us to stay away, as no refusal for length does.
func (r *reading) complaint(receipt canary.Receipt, waits bool) canary.Complaint {
	f := &r.fault
	c := canary.Complaint{OfPool: f.cause.ofPool}
	switch {
	case receipt.Status == canary.OverLimit:
		c.Doubtful = f.status == http.StatusForbidden || f.status >= 500
	case f.cause.status == "" && !waits && r.mayRefuseLength(receipt):
		c.Doubtful = true
	default:
		return c
	}
	c.Figures = f.figures()
	return c
}

// mayRefuseLength reports whether an error of no known cause has a form in which
// endpoints refuse a prompt that is too long.
func (r *reading) mayRefuseLength(receipt canary.Receipt) bool {
	if r.isHTML() || receipt.HTTPStatus < 400 && (receipt.Status != canary.CutOff || !r.fault.found || r.generated) {
		return false
	}
	switch r.fault.status {
	case 0, http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity:
		return true
	case http.StatusRequestEntityTooLarge, http.StatusInternalServerError:
		return r.parsed // In plain text these are a body limit and a crash.
	}
	return false
}

var (
	// thousands finds a number whose digits are grouped, as languages variously do.
	thousands = regexp.MustCompile(`\b\d{1,3}(?:[,.'’\x{a0}\x{202f}]\d{3})+\b`)
	nonDigit  = regexp.MustCompile(`\D`)
	// A term runs on through hyphens, which keeps the digits of ids and model names in it.
	term = regexp.MustCompile(`[\w-]+`)
)

// figures returns the numbers that stand alone in the error, but for its code.
func (f *fault) figures() []int {
	text := thousands.ReplaceAllStringFunc(f.complaint, func(grouped string) string { return nonDigit.ReplaceAllString(grouped, "") })
	var figures []int
	for _, word := range term.FindAllString(text, -1) {
		if n, err := strconv.Atoi(word); err == nil && word != f.code && n != f.status && !slices.Contains(figures, n) {
			figures = append(figures, n)
		}
	}
	return figures
}
