package receiver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"crosstalk/canary"
)

// Slack takes an incoming webhook, or a bot token and a channel.
const Slack TypeName = "slack"

var slackType = Type{
	Name: Slack, Grouped: true, Sparing: true, Check: checkSlack, send: sendSlack, explain: explainSlack,
	Fields: []Field{
		{Name: "webhook_url", Sets: SetsURL, Doc: "An incoming webhook."},
		{Name: "bot_token", Sets: SetsToken, Doc: "A bot token, in place of a webhook. Updates then go into the alert's thread."},
		{Name: "channel", Sets: SetsChannel, Doc: "The channel that the bot posts to."},
		{Name: "api_url", Sets: SetsURL, Doc: "Slack's API, for a bot token.", Default: "https://slack.com/api/"},
	},
}

func checkSlack(e Entry) {
	switch {
	case !e.Has("bot_token"):
		e.Require("webhook_url", "give one, or a bot_token and a channel")
		for _, field := range []string{"channel", "api_url"} {
			e.Refuse(field, "needs bot_token, since a webhook has its own channel and address; remove it, or use a bot token")
		}
	case e.Has("webhook_url"):
		e.Refuse("webhook_url", "cannot be used with bot_token; keep one of the two")
	default:
		e.Require("channel", `name the one that the bot posts to, in quotes, as in "#oncall"`)
	}
}

func sendSlack(ctx context.Context, r *Receiver, p Page) (thread string, err error) {
	text, blocks := p.slackText(), p.slackBlocks()
	if r.Token == "" {
		return "", slack.PostWebhookCustomHTTPContext(ctx, string(r.URLs[0]), r.http, &slack.WebhookMessage{
			Text: text, Blocks: &slack.Blocks{BlockSet: blocks}, UnfurlLinks: new(false), UnfurlMedia: new(false),
		})
	}
	options := []slack.MsgOption{
		slack.MsgOptionText(text, false), slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if p.Thread != "" {
		options = append(options, slack.MsgOptionTS(p.Thread))
		if p.Loud {
			options = append(options, slack.MsgOptionBroadcast())
		}
	}
	api := slack.New(string(r.Token), slack.OptionHTTPClient(r.http), slack.OptionAPIURL(strings.TrimRight(string(r.URLs[0]), "/")+"/"))
	_, thread, err = api.PostMessageContext(ctx, r.Channel, options...)
	var refused slack.SlackErrorResponse
	switch {
	case errors.As(err, &refused) && slackRemedies[refused.Err] != "":
		return "", &Failure{Text: fmt.Sprintf("Slack answered %s; %s", refused.Err, slackRemedies[refused.Err])}
	case errors.As(err, &refused) || err == nil && thread == "":
		return "", &Failure{Text: "Slack did not post the message; check api_url, the bot's scopes and the channel"}
	}
	return Clip(thread, 64), err
}

func explainSlack(status int, code string) string {
	if slackRemedies[code] == "" {
		return ""
	}
	return fmt.Sprintf("HTTP %d, %s; %s", status, code, slackRemedies[code])
}

// slackRemedies lists the error codes that are safe to repeat.
var slackRemedies = map[string]string{
	"invalid_auth":        "check bot_token",
	"not_authed":          "check bot_token",
	"token_revoked":       "make a new bot_token",
	"token_expired":       "make a new bot_token",
	"account_inactive":    "install the app again",
	"missing_scope":       "give the bot the chat:write scope",
	"channel_not_found":   "check the channel, and that the bot can see it",
	"not_in_channel":      "invite the bot to the channel",
	"is_archived":         "choose a channel that is not archived",
	"channel_is_archived": "choose a channel that is not archived",
	"invalid_token":       "make a new webhook",
	"no_service":          "make a new webhook",
	"action_prohibited":   "ask an admin to allow posting there",
	"restricted_action":   "ask an admin to allow posting there",
	"ratelimited":         "it will be tried again",
	"invalid_blocks":      "report this as a fault in Crosstalk",
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackSafe keeps text from forming a mention or a link, within a limit past
// which Slack would refuse the whole message.
func slackSafe(text string, most int) string {
	safe := Clip(slackEscaper.Replace(text), most)
	if i := strings.LastIndexByte(safe, '&'); i >= 0 && !strings.Contains(safe[i:], ";") {
		return safe[:i] + "…" // The cut fell inside an entity.
	}
	return safe
}

func (p Page) slackTitle() string {
	switch {
	case !p.Opens:
		return p.Title
	case p.Subjects[0].Severity == canary.Critical:
		return "Critical: " + p.Title
	default:
		return "Warning: " + p.Title
	}
}

// slackText is what notifications show, and services that know no blocks.
func (p Page) slackText() string {
	lines := []string{p.slackTitle(), Clip(p.Body, 2000)}
	for _, f := range slices.Concat(p.Facts, p.Guidance) {
		lines = append(lines, f.Name+": "+f.Value)
	}
	return slackSafe(strings.Join(lines, "\n"), 3500) + "\n" + p.slackLinks()
}

func (p Page) slackLinks() string {
	var links []string
	for _, l := range p.Links {
		links = append(links, fmt.Sprintf("<%s|%s>", slackEscaper.Replace(l.Href), l.Text))
	}
	return strings.Join(links, " · ")
}

// slackBlocks puts all outside text into plain_text objects, which Slack never formats.
func (p Page) slackBlocks() []slack.Block {
	plain := func(text string, most int) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, slackSafe(text, most), false, false)
	}
	own := func(text string) slack.Block {
		return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, text, false, true), nil, nil)
	}
	var blocks []slack.Block
	if p.Guidance == nil { // An update is quieter than a page.
		blocks = append(blocks, slack.NewSectionBlock(plain(p.Title+"\n"+p.Body, 3000), nil, nil))
		return append(blocks, own(p.slackLinks()))
	}
	blocks = append(blocks, slack.NewHeaderBlock(plain(p.slackTitle(), 150)))
	if p.Body != "" {
		blocks = append(blocks, slack.NewSectionBlock(plain(p.Body, 3000), nil, nil))
	}
	for facts := range slices.Chunk(p.Facts, 10) {
		var fields []*slack.TextBlockObject
		for _, f := range facts {
			fields = append(fields, plain(f.Name+": "+f.Value, 2000))
		}
		blocks = append(blocks, slack.NewSectionBlock(nil, fields, nil))
	}
	var guidance strings.Builder
	for _, f := range p.Guidance {
		fmt.Fprintf(&guidance, "*%s:* %s\n", f.Name, f.Value)
	}
	return append(blocks, own(guidance.String()+p.slackLinks()))
}
