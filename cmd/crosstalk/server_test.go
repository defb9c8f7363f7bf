package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
	"crosstalk/web"
)

const operatorToken, viewerToken = "the-token-of-on-call", "the-token-of-the-wall"

// serveOutage returns a shell that has only the address of a server and a token.
func serveOutage(t *testing.T) (sh onCallShell, url string) {
	t.Parallel()
	db := teststore.Open(t, store.Config{DataDir: t.TempDir()})
	cfg := &config.Config{Targets: teststore.Outage(t, db, 3), ExternalURL: "https://ops.example/crosstalk"}
	cfg.Auth.Tokens = []config.Token{{Name: "on-call", Token: operatorToken, Role: config.Operator}, {Name: "wall", Token: viewerToken, Role: config.Viewer}}
	handler, err := web.New(web.Config{Store: db, Config: func() *config.Config { return cfg }})
	teststore.Must(t, err)
	url = serveHandler(t, handler) + "/crosstalk/"
	tokenFile := filepath.Join(t.TempDir(), "token")
	teststore.Must(t, os.WriteFile(tokenFile, []byte(operatorToken+"\n"), 0o600))
	return onCallShell{t, []string{"--server", url, "--token-file", tokenFile}, db}, url
}

func TestAGroupIsHandledThroughAServer(t *testing.T) {
	sh, _ := serveOutage(t)
	wantNone(t, sh.want(0, "incident list --group 1", "gw-0", "gw-2"), "apart")
	sh.want(0, "incident list --limit 3", "These are the newest 3")
	sh.want(0, "incident ack --label zone=a", "Acknowledged 2 incidents.")
	sh.want(0, "incident ack --group 1", "Acknowledged 1 incident. Already so: 2 incidents.")
	sh.want(0, "pause gw-1 --reason upgrade", "gw-1 is paused")
	sh.want(0, "pause gw-1", "already paused")
	sh.want(partlyDone, "incident retest --group 1", "refused gw-1", "is paused; resume it")
	sh.want(0, "resume --group 1 --format json", `"target":"gw-1","result":"done"`)
	sh.want(0, "incident note 1 pool enlarged")
	sh.want(0, "incident resolve 1 2,3 fixed pool enlarged", "Resolved 3 incidents as fixed.")
	sh.want(0, "incident show 3", "on-call acknowledged", "on-call retest_asked", "on-call resolved pool enlarged")
	wantNone(t, sh.want(0, "incident list", "4 open critical apart"), "gw-")

	sh.want(0, "silence add --label zone=a --until 2h --reason upgrade", "Silence 1 mutes")
	sh.want(0, "silence list", "on-call upgrade")
	sh.want(0, "silence end 1")

	teststore.Find(t, sh.s, teststore.Target("gw-0"), canary.SharedCache, time.Now())
	sh.want(0, "incident resolve 5 accepted by design --owner platform --until 30d")
	sh.want(0, "incident show 5", "risk accepted, owned by platform until")
	sh.want(0, "accept gw-0 shared_cache --withdraw", "is withdrawn")
	sh.want(0, "accept", "Nothing is accepted.")
}

func TestAMistakeWithAServerIsNamedAndChangesNothing(t *testing.T) {
	sh, url := serveOutage(t)
	sh.want(2, "incident ack", "nothing is selected")
	sh.want(2, "incident ack --group= --kind cross_tenant_leak", "group")
	sh.want(2, "incident resolve --group 1 fixd", `"fixd" is not a resolution`)
	sh.want(2, "pause --label zone=c", "no target matches")
	sh.want(2, "incident ack 1 --as ada", "leave out --as")
	sh.want(2, "incident ack 1 --data-dir x", "both --server and --data-dir")

	loginPage := serveHandler(t, http.RedirectHandler(url+"api/v1/incidents/acknowledge", http.StatusTemporaryRedirect))
	for flags, want := range map[string]string{
		url:                                     "needs a token",
		url + " --token " + viewerToken:         "operator",
		url + " --token a-mistyped-token":       "does not know that token",
		loginPage + " --token " + operatorToken: "HTTP 307, and not as Crosstalk does",
		"ops.example":                           "--server",
	} {
		sh.source = strings.Fields("--server " + flags)
		wantNone(t, sh.want(2, "incident ack 1", want), operatorToken, viewerToken, "a-mistyped-token")
	}
	events, err := sh.s.AuditTrail(t.Context(), 0, 100)
	teststore.Must(t, err)
	wantNone(t, fmt.Sprint(events), "on-call", "wall")
}
