package web

import (
	"context"
	"net/http"
	"time"
)

// databaseWait is how long a health check or a scrape waits for the database.
const databaseWait = 4 * time.Second

// health does not ask the database: restarting Crosstalk would not bring it back.
func (c *call) health() error { return c.say(http.StatusOK, "ok") }

func (c *call) readiness() error {
	ctx, cancel := context.WithTimeout(c.ctx, databaseWait)
	defer cancel()
	switch {
	case !c.Ready():
		return c.say(http.StatusServiceUnavailable, "starting or stopping")
	case c.Store.Ping(ctx) != nil:
		return c.say(http.StatusServiceUnavailable, "the database does not answer")
	default:
		return c.say(http.StatusOK, "ok")
	}
}

func (c *call) say(status int, line string) error {
	c.write(status, "text/plain; charset=utf-8", []byte(line+"\n"))
	return nil
}
