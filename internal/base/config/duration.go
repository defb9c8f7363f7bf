package config

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary/schedule"
)

const (
	day   = 24 * time.Hour
	month = 30*day + 12*time.Hour // Rounded up to whole days, so that 13mo is 397d.
	year  = 365 * day
)

var (
	termPattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?([A-Za-z]+) ?`)
	units       = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day,
		"w": 7 * day, "week": 7 * day,
		"mo": month, "month": month,
		"y": year, "year": year,
	}
	errMinutesOrMonths = errors.New("could mean minutes or months; write min or mo")
)

// ParseDuration reads terms such as 90s, 1h30m, 7d and "13 months".
func ParseDuration(text string) (time.Duration, error) {
	errForm := errors.New("is not a length of time; write one above zero with its unit, such as 90s, 15m, 3h or 7d")
	var total float64
	for rest := typographic.Replace(text); rest != ""; {
		term := termPattern.FindStringSubmatch(rest)
		if term == nil {
			return 0, errForm
		}
		rest = rest[len(term[0]):]
		name := strings.ToLower(term[2])
		if len(name) > 2 {
			name = strings.TrimSuffix(name, "s")
		}
		number, _ := strconv.ParseFloat(term[1], 64) // Too many digits give +Inf, refused below.
		switch unit := units[name]; {
		case term[2] == "M":
			return 0, errMinutesOrMonths
		case unit == 0:
			return 0, errForm
		case unit == month:
			total += math.Ceil(number*float64(month)/float64(day)) * float64(day)
		default:
			total += number * float64(unit)
		}
	}
	if total > float64(100*year) {
		return 0, errors.New("is over 100 years; write a shorter time")
	}
	if total < 1 {
		return 0, errForm
	}
	return time.Duration(math.Round(total)), nil
}

var durationForm = single(typed("string"), ParseDuration)

var bareMinutesPattern = regexp.MustCompile(`^[0-9.]+ ?m$`)

// retentionForm refuses 13m, which would delete in minutes what was meant to be
// kept for months.
var retentionForm = single(typed("string"), func(text string) (time.Duration, error) {
	if bareMinutesPattern.MatchString(text) {
		return 0, errMinutesOrMonths
	}
	return ParseDuration(text)
})

var scheduleForm = single(typed("string"), parseSchedule)

// parseSchedule returns a spec that schedule.Parse accepts. It adds the units
// of ParseDuration to @every, and reads a duration alone as @every.
func parseSchedule(text string) (string, error) {
	spec := strings.Join(strings.Fields(text), " ")
	interval := strings.TrimPrefix(spec, "@every ")
	if d, err := ParseDuration(interval); err == nil {
		if same, _ := time.ParseDuration(interval); same != d {
			interval = d.String()
		}
		spec = "@every " + interval
	} else if errors.Is(err, errMinutesOrMonths) {
		return "", err
	}
	_, err := schedule.Parse(spec)
	if err != nil && spec != "" && !cronPattern.MatchString(spec) {
		// That error quotes the text, which does not look like a schedule at all.
		err = errors.New(`is not a schedule; write one such as "@every 5m", "@daily" or "0 3 * * *"`)
	}
	return spec, err
}

var cronPattern = regexp.MustCompile(`^(@[a-z]+|(CRON_)?TZ=\S+|[0-9*,/?-]+)( \S{1,20})*$`)
