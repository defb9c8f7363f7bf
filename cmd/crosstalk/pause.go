package main

import "context"

type pauseArguments struct {
	Targets []string `arg:"" optional:"" sep:"none" name:"target" help:"The targets' names. The flags pick targets too."`
	Reason  string   `help:"Why, for the record."`
	manyFlags
}

type (
	pauseCommand  struct{ pauseArguments }
	resumeCommand struct{ pauseArguments }
)

func (cmd *pauseCommand) Run(ctx context.Context, c *console) error {
	return cmd.send(ctx, c, "/targets/pause")
}

func (cmd *resumeCommand) Run(ctx context.Context, c *console) error {
	return cmd.send(ctx, c, "/targets/resume")
}

func (a pauseArguments) send(ctx context.Context, c *console, path string) error {
	form := a.values(a.Targets)
	form.Set("reason", a.Reason)
	return a.actOnMany(ctx, c, path, form)
}
