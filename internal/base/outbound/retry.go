package outbound

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads how long an answer asks its caller to stay away, up to longest. A
// date counts from the server's own clock where it gives one.
func RetryAfter(h http.Header, longest time.Duration) time.Duration {
	if wait := waitOf(h.Get("Retry-After-Ms"), time.Millisecond, longest); wait > 0 {
		return wait
	}
	value := h.Get("Retry-After")
	if value == "" {
		return 0
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return waitOf(value, time.Second, longest)
	}
	now, _ := http.ParseTime(h.Get("Date"))
	return min(max(0, until.Sub(cmp.Or(now, time.Now()))), longest)
}

func waitOf(number string, unit, longest time.Duration) time.Duration {
	if number == "" {
		return 0
	}
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !(n > 0) {
		return 0
	}
	return time.Duration(min(n*float64(unit), float64(longest)))
}
