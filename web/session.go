package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosstalk/internal/base/config"
)

const sessionCookie = "crosstalk_session"

// sessionLength is long for viewers, so that a screen on a wall stays signed in.
func sessionLength(role config.Role) time.Duration {
	if role == config.Viewer {
		return 30 * 24 * time.Hour
	}
	return 12 * time.Hour
}

// sessionValue proves that its holder knew the token, without containing it. Any
// replica can check it, and it dies when the token or its role changes. The claim is
// when it expires and, after a hyphen, what tells it from others. Release 1 wrote the first alone.
func sessionValue(t config.Token, claim string) string {
	mac := hmac.New(sha256.New, []byte(t.Token))
	mac.Write([]byte("crosstalk session\x00" + claim + "\x00" + string(t.Role)))
	return claim + "." + hex.EncodeToString(mac.Sum(nil))
}

// session is a cookie that is genuine and has not expired. It may have been signed out of.
type session struct {
	id      string
	expires time.Time
	user    user
}

func (c *call) sessions() (all []session) {
	for _, cookie := range c.r.CookiesNamed(sessionCookie) {
		claim, _, _ := strings.Cut(cookie.Value, ".")
		expiry, _, _ := strings.Cut(claim, "-")
		expires, _ := strconv.ParseInt(expiry, 10, 64)
		for _, t := range c.cfg.Auth.Tokens {
			if c.now.Unix() < expires && hmac.Equal([]byte(cookie.Value), []byte(sessionValue(t, claim))) {
				id := sha256.Sum256([]byte(cookie.Value))
				all = append(all, session{hex.EncodeToString(id[:]), time.Unix(expires, 0), user{Name: t.Name, Role: t.Role, SignedIn: true}})
			}
		}
	}
	return all
}

// sessionUser is whom a cookie names. Only the database knows of a sign-out, so without
// it a cookie opens just what holds no records, such as the runbook that says how to mend it.
func (c *call) sessionUser(need config.Role) (user, error) {
	ctx, harmless := c.ctx, need == anyone || c.r.URL.Path == "/runbook"
	if harmless {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	for _, s := range c.sessions() {
		if ended, err := c.Store.SessionEnded(ctx, s.id); err != nil && !harmless {
			return user{}, err
		} else if !ended {
			return s.user, nil
		}
	}
	return user{}, nil
}

func (c *call) setSession(value string, maxAge int) {
	http.SetCookie(c.w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: c.base + "/", MaxAge: maxAge, HttpOnly: true,
		// Lax, so that the link in an alert opens its incident without signing in again.
		SameSite: http.SameSiteLaxMode,
		Secure:   c.r.TLS != nil || externalURL(c.cfg).Scheme == "https",
	})
}

type signInPage struct {
	Next    string
	Refused bool
}

func (c *call) showSignIn() error {
	if len(c.cfg.Auth.Tokens) == 0 {
		return c.redirect("/")
	}
	return c.render(http.StatusOK, "sign_in", signInPage{Next: localPath(c.r.URL.Query().Get("next"))})
}

func (c *call) signIn() error {
	next := localPath(c.r.PostFormValue("next"))
	t, ok := findToken(c.cfg.Auth.Tokens, c.r.PostFormValue("token"))
	if !ok {
		c.Logger.Warn("sign-in refused", "peer", c.peer().String())
		return c.render(http.StatusForbidden, "sign_in", signInPage{Next: next, Refused: true})
	}
	length := sessionLength(t.Role)
	c.setSession(sessionValue(t, fmt.Sprintf("%d-%s", c.now.Add(length).Unix(), rand.Text())), int(length.Seconds()))
	return c.redirect(next)
}

func (c *call) signOut() error {
	c.setSession("", -1)
	for _, s := range c.sessions() {
		// It must be stored even if the browser does not wait.
		if err := c.Store.EndSession(context.WithoutCancel(c.ctx), s.id, s.expires, c.now); err != nil {
			c.Logger.Error("sign-out not stored", "error", err)
			return refuse(http.StatusServiceUnavailable, "This browser is signed out, but the database did not take it, so a copy of its cookie "+
				"would work until %s UTC. If there may be one, change the token.", utc(s.expires))
		}
	}
	return c.redirect("/sign-in")
}

// localPath returns path if a browser cannot take it for another site's address,
// and otherwise the overview's.
func localPath(path string) string {
	odd := strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || r <= ' ' || r > '~' })
	if odd || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return "/"
	}
	return path
}
