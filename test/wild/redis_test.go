//go:build wild

package wild

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/testkit/testreal"
)

func startQueueGateway(t *testing.T, release string) string {
	t.Helper()
	tools := testreal.PythonTools(t, "redis-py-"+release, "redis=="+release, aiohttp)
	port, _ := testreal.FreePort(t)
	redis := testreal.Launch(t, nil, testreal.CondaProgram(t, "redis-server", "redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "")
	redis.Await(t, func() bool { return strings.Contains(redis.Log(t), "Ready to accept connections") })
	return startScript(t, tools, "queue_gateway.py", port, startUpstream(t)) + "/v1"
}

func TestRedisPyCancelledConnection(t *testing.T) {
	pair{
		bug: "redis-py: a cancelled connection is pooled with its reply unread", faulty: "4.5.1", fixed: "4.5.5",
		target: gateway(fields{"timeout": "2m"}),
		start:  startQueueGateway,
		leaks: func(t *testing.T, url string) bool {
			url += "/chat/completions"
			code := secret()
			slow := chat(statement(code) + " Reply with the code 40 times.")
			slow["max_tokens"] = 400
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			if resp, err := open(ctx, url, alpha, slow); err == nil {
				resp.Body.Close()
				t.Fatal("alpha's request was answered before it could be cancelled")
			} else if !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
			time.Sleep(200 * time.Millisecond) // Nothing shows when the gateway has noticed.

			own := secret()
			return crossed(t, ask(t, url, bravo, chat(statement(own)+" "+question)), own, code)
		},
	}.run(t)
}
