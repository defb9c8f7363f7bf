package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosstalk/internal/config"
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
// replica can check it, and it dies when the token or its role changes.
func sessionValue(t config.Token, expires int64) string {
	expiry := strconv.FormatInt(expires, 10)
	mac := hmac.New(sha256.New, []byte(t.Token))
	mac.Write([]byte("crosstalk session\x00" + expiry + "\x00" + string(t.Role)))
	return expiry + "." + hex.EncodeToString(mac.Sum(nil))
}

func (c *call) sessionUser() user {
	for _, cookie := range c.r.CookiesNamed(sessionCookie) {
		expiry, _, _ := strings.Cut(cookie.Value, ".")
		expires, _ := strconv.ParseInt(expiry, 10, 64)
		for _, t := range c.cfg.Auth.Tokens {
			if c.now.Unix() < expires && hmac.Equal([]byte(cookie.Value), []byte(sessionValue(t, expires))) {
				return user{Name: t.Name, Role: t.Role, SignedIn: true}
			}
		}
	}
	return user{}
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
	c.setSession(sessionValue(t, c.now.Add(length).Unix()), int(length.Seconds()))
	return c.redirect(next)
}

func (c *call) signOut() error {
	c.setSession("", -1)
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
