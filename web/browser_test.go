package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"crosstalk/internal/app/service"
	"crosstalk/internal/base/config"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

const browserConfig = `
external_url: http://%s/crosstalk
auth:
  tokens: [{name: on-call, token: the-token-of-on-call, role: investigator}]
targets:
  - name: prod
    url: %s/v1
    model: sim
    schedule: "@every 1h"
    tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]
`

// serveSimulator runs the real service against a healthy simulator.
func serveSimulator(t *testing.T) (url string, engine *sim.Server, stop func()) {
	engine, err := sim.New(sim.Config{Window: 16384, Mode: sim.Copy})
	teststore.Must(t, err)
	endpoint := httptest.NewServer(engine)
	t.Cleanup(endpoint.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	teststore.Must(t, err)
	path := filepath.Join(t.TempDir(), "crosstalk.yaml")
	teststore.Must(t, os.WriteFile(path, fmt.Appendf(nil, browserConfig, listener.Addr(), endpoint.URL), 0o600))
	cfg, err := config.Load(path)
	teststore.Must(t, err)

	db := teststore.Open(t, store.Config{DataDir: cfg.DataDir, Serve: true})
	svc := service.New(service.Options{Config: cfg, Store: db, Listener: listener, Logger: slog.New(slog.DiscardHandler)})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- svc.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		teststore.Must(t, <-done)
	})
	t.Cleanup(stop)
	return svc.URL(), engine, stop
}

// tab is a headless browser's tab.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) tab {
	path := ""
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" && os.Getenv("CI") == "true" {
		t.Fatal("Chromium is not on PATH")
	} else if path == "" {
		t.Skip("Chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

// value evaluates an expression in which $ finds an element.
func (b tab) value(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string](`(($) => String(`+expression+`))((s) => document.querySelector(s))`))
}

// await waits for an expression to hold a text, across navigations too.
func (b tab) await(expression, text string) {
	b.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		got, err := b.value(expression)
		if err == nil && strings.Contains(got, text) {
			return
		} else if time.Now().After(deadline) {
			page, _ := b.value("document.body.innerText")
			b.t.Fatalf("%s is %q, %v; want %q in it. The page:\n%s", expression, got, err, text, page)
		}
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	teststore.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// press works a control with the keyboard, after typing text into it.
func (b tab) press(selector, keys string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.readyState == 'complete' && ($(%[1]q).focus(), document.activeElement == $(%[1]q))", selector), "true")
	b.do(chromedp.KeyEvent(keys))
}

// awaitRefresh returns once the page has been refreshed.
func (b tab) awaitRefresh() {
	b.t.Helper()
	before, err := b.value(`$("#as-of").textContent`)
	teststore.Must(b.t, err)
	b.await(fmt.Sprintf(`$("#as-of").textContent != %q`, before), "true")
}

// click waits for an element, and clicks it with the mouse. It returns where.
func (b tab) click(selector string) (x, y float64) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.readyState == "complete" && $(%q).checkVisibility()`, selector), "true")
	at, err := b.value(fmt.Sprintf(`((e, r = (e.scrollIntoView({block: "center"}), e.getBoundingClientRect())) => [r.x + r.width/2, r.y + r.height/2])($(%q))`, selector))
	teststore.Must(b.t, err)
	_, err = fmt.Sscanf(at, "%g,%g", &x, &y)
	teststore.Must(b.t, err)
	b.do(chromedp.MouseClickXY(x, y))
	return x, y
}

// awaitText waits for an element to show a text.
func (b tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("$(%q).innerText", selector), text)
}

const enter = "\r"

// The flows share a browser, since starting one costs more than most of them.
func TestInABrowser(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	b.do(chromedp.EmulateViewport(1280, 720))
	for name, flow := range map[string]func(tab){
		"on-call handles a leak by keyboard":   handleALeakByKeyboard,
		"a group is handled as one":            handleAGroup,
		"a selection is ticked or labelled":    tickASelection,
		"forms say how they went":              hearFromForms,
		"a retest and a hold head an incident": readAnIncidentsHead,
		"a risk is accepted and withdrawn":     acceptAndWithdraw,
		"a pack covers the ticked targets":     writeAPack,
		"records are found":                    findRecords,
	} {
		t.Run(name, func(t *testing.T) { flow(tab{t, b.ctx}) })
	}
}

func handleALeakByKeyboard(b tab) {
	t := b.t
	url, engine, stop := serveSimulator(t)

	b.do(chromedp.Navigate(url + "/targets/prod"))
	b.press(`[name=token]`, "the-token-of-on-call"+enter)
	b.await("document.title", "prod: pass")
	b.press(`.brand`, enter)
	b.await(`$("#headline").innerText`, "No leak seen")

	// The leak must reach the open overview, and leave the focus where it is.
	b.press(`#target-prod a`, "")
	engine.SetFaults(sim.Cloudflare)
	b.await(`void fetch("api/v1/targets/prod/deploys", {method: "POST"})`, "undefined")
	b.await(`$("#headline").innerText`, "1 target is leaking")
	b.await(`document.activeElement == $("#target-prod a")`, "true")

	b.press(`#unresolved .leak a`, enter)
	b.press(`#acknowledge button`, enter)
	b.await(`$("#state").innerText`, "acknowledged")

	b.press(`[data-sealed] input`, "See what crossed"+enter)
	const sameMarker = `$("[data-revealed] mark.foreign").innerText.toLowerCase() == $("#exchange mark.foreign").innerText`
	b.await(sameMarker, "true")
	b.await(`$("#timeline").innerText`, "Revealed by on-call")

	b.press(`#note textarea`, "Half a <b>thought")
	b.awaitRefresh()
	b.await(`document.activeElement.value + " " + (`+sameMarker+`)`, "Half a <b>thought true")
	b.press(`#note button`, enter)
	b.await(`$("#timeline ol").innerText`, "Half a <b>thought")

	engine.SetFaults()
	b.press(`#resolve summary`, enter)
	b.press(`#resolve select`, "fix")
	b.press(`#resolve input`, "Pool enlarged"+enter)
	b.await(`$("#state").innerText`, "resolved: fixed")

	// A refusal shows beside its form, and erasing takes the reply off the screen.
	b.press(`#legal-hold summary`, enter)
	b.press(`#legal-hold [name=reason]`, " "+enter)
	b.await(`$("#legal-hold .error").innerText`, "reason is required")
	b.press(`#erase summary`, enter)
	b.press(`#erase input`, "Not ours to keep"+enter)
	b.await(`$("[data-revealed]")`, "null")

	b.press(`.who form button`, enter)
	b.press(`[name=token]`, "")
	b.do(chromedp.Navigate(url + "/targets/prod"))
	b.press(`[name=token]`, "the-token-of-on-call"+enter)
	b.await(`$("#coverage .verdict.pass") != null`, "true")
	const green = `getComputedStyle($("#coverage .verdict.pass")).color`
	fresh, err := b.value(green)
	teststore.Must(t, err)
	stop()
	b.await(`$("#stale").innerText`, "This page is not refreshing")
	b.await(fmt.Sprintf("%s != %q", green, fresh), "true")
}
