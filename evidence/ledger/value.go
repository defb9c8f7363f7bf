package ledger

import (
	"encoding/json"
	"time"
)

// Time is microseconds since 1970, in UTC. Zero means no time.
type Time int64

// Day is the length of a UTC day.
const Day = Time(24 * time.Hour / time.Microsecond)

// TimeOf converts t.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// ParseTime reads RFC 3339, and returns zero for anything else.
func ParseTime(text string) Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0
	}
	return TimeOf(t)
}

// UTC converts t.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Sub returns the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Microsecond }

// AppendText appends RFC 3339 without trailing zeros in the fraction.
func (t Time) AppendText(b []byte) ([]byte, error) { return t.append(b), nil }

func (t Time) append(b []byte) []byte { return t.UTC().AppendFormat(b, time.RFC3339Nano) }

func (t Time) String() string { return string(t.append(nil)) }

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return t.append(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	var parsed time.Time
	err := parsed.UnmarshalText(text)
	*t = TimeOf(parsed)
	return err
}

// JSON is a JSON value on one line, kept byte for byte as it was stored.
type JSON string

// UnmarshalJSON implements json.Unmarshaler.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = JSON(data)
	return nil
}

// Strings reads an object of strings. Anything else has none.
func (j JSON) Strings() map[string]string {
	var values map[string]string
	if json.Unmarshal([]byte(j), &values) != nil {
		return nil
	}
	return values
}
