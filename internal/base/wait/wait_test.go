package wait_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"crosstalk/internal/base/wait"
)

func TestSleepSaysWhetherItLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if got := fmt.Sprint(wait.Sleep(ctx, time.Second), wait.Sleep(ctx, time.Hour), wait.Sleep(ctx, 0)); got != "true false false" {
			t.Errorf("got %s", got)
		}
	})
}

func TestTicksComeAtOnceOnTimeAndWhenWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
		defer cancel()
		wake, start, got := make(chan struct{}), time.Now(), ""
		time.AfterFunc(13*time.Second, func() { wake <- struct{}{} })
		for woken := range wait.TicksOr(ctx, 10*time.Second, wake) {
			got += fmt.Sprint(time.Since(start), woken, ", ")
		}
		if want := "0s false, 10s false, 13s true, 20s false, "; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
