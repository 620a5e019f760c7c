package cli

import (
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app"
	"temper/internal/app/record"
	"temper/internal/app/tasks"
	"temper/internal/lazy"
)

// addTelling adds the flags of every command whose task has hooks and notifications.
func (c *cli) addTelling(flags *pflag.FlagSet) {
	telling := &c.caller.Notify
	flags.BoolVar(&telling.NoHooks, "no-hooks", false, "run no hook")
	flags.BoolFunc("notify", "notify the addresses in the settings, or with a URL after it, that one instead", func(text string) error {
		on, notBoolean := strconv.ParseBool(text)
		if notBoolean != nil {
			telling.NotifyURL = text
		}
		telling.Notify, telling.NoNotify = on || notBoolean != nil, telling.NoNotify || !on && notBoolean == nil
		return nil
	})
	flags.BoolVar(&telling.NoNotify, "no-notify", false, "notify nobody")
	exclusive(flags, "no-notify", "notify")
}

// likeAddress also matches one that lacks its scheme, which is then refused rather than sent to the agent as part of the goal.
var likeAddress = lazy.Regexp(`^(?:https?://\S+|[\w-]+(?:\.[\w-]+)+(?::\d+)?/\S*|localhost[:/]\S*)$`)

// joinNotifyAddress lets an address follow --notify after a space. Anything else there is not the flag's.
func joinNotifyAddress(args []string) []string {
	return joinValue(args, "--notify", func(text string) bool { return likeAddress().MatchString(text) })
}

func (c *cli) addDetach(flags *pflag.FlagSet) {
	flags.BoolVarP(&c.detach, "detach", "d", false, "go on in the background, and print the id at once")
}

// detached is the command that a detached process runs.
func (c *cli) detached() *cobra.Command {
	return &cobra.Command{
		Use: tasks.DetachedCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			outliveReaders()
			return tasks.RunDetached(cmd.Context(), c.caller, app.Open, c.In, c.Out)
		},
	}
}

// dispatched reports a task that another process has begun.
func (c *cli) dispatched(r record.Receipt, err error) error {
	if err != nil || !r.Status.Held() {
		return c.conclude(r, err)
	}
	d := document{title: r.TaskID + " is running in the background", colour: bold}
	d.add("Follow", "temper logs -f "+r.TaskID)
	d.add("Result", "temper show "+r.TaskID)
	d.add("Stop", "temper cancel "+r.TaskID)
	return reportAs(c, r, d)
}
