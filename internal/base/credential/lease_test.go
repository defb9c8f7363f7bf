package credential

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

// counter leases the numbers from 1, on a clock that the test moves.
type counter struct {
	*lease[int]
	clock time.Time
	asked int
	down  bool
}

func newCounter(life time.Duration) *counter {
	c := &counter{clock: time.Unix(1e9, 0)}
	c.lease = newLease(time.Minute, func(context.Context) (int, time.Time, error) {
		if c.asked++; c.down {
			return 0, time.Time{}, &Error{Code: codeHTTP + "503"}
		}
		return c.asked, c.clock.Add(life), nil
	})
	c.now = func() time.Time { return c.clock }
	return c
}

// wantAfter moves the clock on, and wants that value, or a failure for zero.
func (c *counter) wantAfter(t *testing.T, wait time.Duration, want int) {
	t.Helper()
	c.clock = c.clock.Add(wait)
	if got, err := c.get(t.Context()); got != want || (err != nil) != (want == 0) {
		t.Fatalf("after a further %s: %d, %v; want %d", wait, got, err, want)
	}
}

func TestAValueIsKeptForMostOfItsLifeAndRenewedBeforeItsEnd(t *testing.T) {
	for life, kept := range map[time.Duration]time.Duration{3 * time.Second: 1500 * time.Millisecond, time.Hour: 55 * time.Minute} {
		c := newCounter(life)
		c.wantAfter(t, 0, 1)
		c.wantAfter(t, kept-time.Millisecond, 1)
		c.wantAfter(t, time.Millisecond, 2)
	}
}

func TestAFailedRenewalCountsOnlyOnceTheOldValueRunsOut(t *testing.T) {
	c := newCounter(time.Hour)
	c.wantAfter(t, 0, 1)
	c.down = true
	c.wantAfter(t, 56*time.Minute, 1)
	c.wantAfter(t, 4*time.Minute, 0)
	c.wantAfter(t, retryPause/2, 0)
	c.down = false
	c.wantAfter(t, retryPause, 4) // The server was not asked during the pause.
}

func TestManyRefusalsOfOneValueCauseOneRenewal(t *testing.T) {
	c := newCounter(time.Hour)
	c.wantAfter(t, 0, 1)
	sentAt := c.clock
	c.clock = c.clock.Add(time.Second)
	var probes sync.WaitGroup
	for range 20 {
		probes.Go(func() {
			c.drop(sentAt)
			if got, err := c.get(t.Context()); got != 2 {
				t.Errorf("got %d, %v; want 2", got, err)
			}
		})
	}
	probes.Wait()

	c.down = true
	c.drop(c.clock)
	c.wantAfter(t, 0, 0) // What was refused is not fallen back on.
}

func TestARenewalThatHangsIsGivenUp(t *testing.T) {
	l := newLease(time.Millisecond, func(ctx context.Context) (int, time.Time, error) {
		<-ctx.Done()
		return 0, time.Time{}, ctx.Err()
	})
	_, err := l.get(t.Context())
	if e, ok := errors.AsType[*Error](err); !ok || e.Code != CodeTimeout {
		t.Errorf("error = %v, want a timeout", err)
	}
}

func TestPrintedTokensAreReadWithTheirExpiry(t *testing.T) {
	for printed, want := range map[string]int64{
		"tok\r\n": 0, "Bearer tok\n": 0, `{"token": "tok"}`: 0,
		`{"accessToken": "tok", "expiresOn": "2033-05-18 03:33:20.000000", "expires_on": 2000000000}`: 2e9,
	} {
		if token, expiry := readPrinted([]byte(printed)); token != "tok" || max(0, expiry.Unix()) != want {
			t.Errorf("%q gives %q until %s", printed, token, expiry)
		}
	}
	if _, expiry := readPrinted([]byte(`{"access_token": "tok", "expires_in": "3600"}`)); time.Until(expiry).Round(time.Hour) != time.Hour {
		t.Errorf("expires_in gives %s", expiry)
	}
	if expiry := jwtExpiry("e30.eyJleHAiOjIwMDAwMDAwMDB9.c2ln"); expiry.Unix() != 2e9 {
		t.Errorf("exp gives %s", expiry)
	}
}

func TestTheRegionIsReadFromTheURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://bedrock-runtime.us-gov-west-1.amazonaws.com":                "us-gov-west-1",
		"https://vpce-1-a.bedrock-runtime.eu-central-1.vpce.amazonaws.com/x": "eu-central-1",
		"https://a1.execute-api.cn-north-1.amazonaws.com.cn/prod":            "cn-north-1",
		"https://llm.us-east-1.example.com":                                  "",
	} {
		if got := awsRegion(settings{}, address); got != want {
			t.Errorf("%s: region %q, want %q", address, got, want)
		}
	}
}
