package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"crosstalk/canary"
	"crosstalk/internal/config"
	"crosstalk/store"
)

func (d *Dispatcher) sendSlack(ctx context.Context, r config.Receiver, p page) (thread string, err error) {
	text, blocks := p.slackText(), p.slackBlocks()
	if r.Token == "" {
		return "", slack.PostWebhookCustomHTTPContext(ctx, string(r.URLs[0]), d.client, &slack.WebhookMessage{
			Text: text, Blocks: &slack.Blocks{BlockSet: blocks}, UnfurlLinks: new(false), UnfurlMedia: new(false),
		})
	}
	options := []slack.MsgOption{
		slack.MsgOptionText(text, false), slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if p.Thread != "" {
		options = append(options, slack.MsgOptionTS(p.Thread))
		// These must be seen by people who never opened the thread.
		if p.guidance != nil || p.Notice == store.NoticeResolved || p.announces() {
			options = append(options, slack.MsgOptionBroadcast())
		}
	}
	api := slack.New(string(r.Token), slack.OptionHTTPClient(d.client), slack.OptionAPIURL(strings.TrimRight(string(r.URLs[0]), "/")+"/"))
	_, thread, err = api.PostMessageContext(ctx, r.Channel, options...)
	var refused slack.SlackErrorResponse
	switch {
	case errors.As(err, &refused) && slackRemedies[refused.Err] != "":
		return "", &failure{text: fmt.Sprintf("Slack answered %s; %s", refused.Err, slackRemedies[refused.Err])}
	case errors.As(err, &refused) || err == nil && thread == "":
		return "", &failure{text: "Slack did not post the message; check api_url, the bot's scopes and the channel"}
	}
	return clip(thread, 64), err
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
	safe := clip(slackEscaper.Replace(text), most)
	if i := strings.LastIndexByte(safe, '&'); i >= 0 && !strings.Contains(safe[i:], ";") {
		return safe[:i] + "…" // The cut fell inside an entity.
	}
	return safe
}

func (p page) slackTitle() string {
	switch {
	case p.kind == drill || p.Notice != store.NoticeOpened:
		return p.title
	case p.severity == canary.Critical:
		return "Critical: " + p.title
	default:
		return "Warning: " + p.title
	}
}

// slackText is what notifications show, and services that know no blocks.
func (p page) slackText() string {
	lines := []string{p.slackTitle(), clip(p.body, 2000)}
	for _, f := range slices.Concat(p.facts, p.guidance) {
		lines = append(lines, f.name+": "+f.value)
	}
	return slackSafe(strings.Join(lines, "\n"), 3500) + "\n" + p.slackLinks()
}

func (p page) slackLinks() string {
	var links []string
	for _, l := range p.links() {
		links = append(links, fmt.Sprintf("<%s|%s>", slackEscaper.Replace(l.Href), l.Text))
	}
	return strings.Join(links, " · ")
}

// slackBlocks puts all outside text into plain_text objects, which Slack never formats.
func (p page) slackBlocks() []slack.Block {
	plain := func(text string, most int) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, slackSafe(text, most), false, false)
	}
	own := func(text string) slack.Block {
		return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, text, false, true), nil, nil)
	}
	var blocks []slack.Block
	if p.guidance == nil { // An update is quieter than a page.
		blocks = append(blocks, slack.NewSectionBlock(plain(p.title+"\n"+p.body, 3000), nil, nil))
		return append(blocks, own(p.slackLinks()))
	}
	blocks = append(blocks, slack.NewHeaderBlock(plain(p.slackTitle(), 150)))
	if p.body != "" {
		blocks = append(blocks, slack.NewSectionBlock(plain(p.body, 3000), nil, nil))
	}
	for facts := range slices.Chunk(p.facts, 10) {
		var fields []*slack.TextBlockObject
		for _, f := range facts {
			fields = append(fields, plain(f.name+": "+f.value, 2000))
		}
		blocks = append(blocks, slack.NewSectionBlock(nil, fields, nil))
	}
	var guidance strings.Builder
	for _, f := range p.guidance {
		fmt.Fprintf(&guidance, "*%s:* %s\n", f.name, f.value)
	}
	return append(blocks, own(guidance.String()+p.slackLinks()))
}
