package servecmd

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/admin"
	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/bot"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/session"
	"temper/internal/config"
	"temper/internal/queue"
	"temper/internal/task"
	"temper/internal/version"
)

// pruneInBackground prunes from time to time in a long-running process, until stop is called.
func pruneInBackground(ctx context.Context, u *scope.User, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	over := make(chan struct{})
	keeper, err := u.For(ctx, u.Unattended(u.Event))
	go func() {
		if err == nil {
			admin.PrunePeriodically(ctx, keeper, log)
		}
		close(over)
	}()
	return func() {
		cancel()
		<-over
	}
}

// workerFlags is what flags say to a process that does the queue's jobs.
type workerFlags struct {
	work       coding.Request
	envFile    string
	workers    int
	drain      config.Duration
	unconfined bool
}

// onlyForApp is why a flag is refused where there is no GitHub App.
const onlyForApp = "is for the jobs of a GitHub App, and none is set up (--env-file can name its variables)"

func addWorkerFlags(flags *pflag.FlagSet, sess *session.Session, w *workerFlags) {
	w.workers, w.drain = 3, config.Duration(20*time.Second)
	flags.StringVar(&w.envFile, "env-file", "", "take variables from this `file` too")
	flags.FuncP("workers", "w", "do at most this `number` of tasks at once, and as many jobs from GitHub (default 3)",
		cmdflag.CountInto(&w.workers))
	flags.Var(&w.drain, "drain", "once stopped, give running jobs this much `time` before they are put back")
	flags.BoolVar(&w.unconfined, "no-sandbox", false, "let repositories' code run with all that this user has")
	cmdflag.AddWork(flags, &sess.Caller, &w.work, "readonly", "auto-pr", "no-auto-merge")
}

// Worker returns the command temper worker.
func Worker(con *console.Console, sess *session.Session) *cobra.Command {
	var w workerFlags
	var forApp []string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the tasks that were started with --queue, and the GitHub App's jobs",
		Long: `Do the tasks that were started with --queue, and the GitHub App's jobs.

With TEMPER_DATABASE_URL, workers on many machines share one PostgreSQL database. The flags for
the sandbox hold for all work. The others need a GitHub App, as a queued task brings its own.`,
		Example:     "  TEMPER_DATABASE_URL=postgres://temper@db/temper temper worker --workers 4",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{console.NoResult: "text json"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := startService(con, sess, w)
			if err != nil {
				return err
			}
			if !config.HasApp(sess.Caller.Env) {
				err := cmdflag.Refuse(cmd.Flags(), onlyForApp+"; a queued task brings its own", forApp...)
				if err != nil {
					return err
				}
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			q, _, err := openQueue(cmd.Context(), u, w, log)
			if err != nil {
				return err
			}
			log.Info("working", "workers", w.workers, "version", version.Current())
			defer pruneInBackground(cmd.Context(), u, log)()
			return q.Run(cmd.Context(), time.Duration(w.drain))
		},
	}
	addWorkerFlags(cmd.Flags(), sess, &w)
	confining := pflag.NewFlagSet("", pflag.ContinueOnError)
	cmdflag.AddSandbox(confining, new(coding.SandboxOptions))
	forApp = cmdflag.NamesBut(cmd.Flags(),
		append(cmdflag.NamesBut(confining), "env-file", "workers", "drain", "no-sandbox")...)
	return cmd
}

// startService readies a process that runs until it is stopped, and returns its log: lines on
// standard error, as JSON with --format json.
func startService(con *console.Console, sess *session.Session, w workerFlags) (log *slog.Logger, err error) {
	options := &slog.HandlerOptions{
		Level: map[console.Detail]slog.Level{
			console.Silent: slog.LevelWarn, console.Verbose: slog.LevelDebug, console.Debug: slog.LevelDebug,
		}[con.Detail()],
	}
	log = slog.New(slog.NewTextHandler(con.Err, options))
	if con.Output.Format == "json" {
		log = slog.New(slog.NewJSONHandler(con.Err, options))
	}
	sess.Caller.Ask, sess.Caller.Event = nil, func(event task.Event) { log.Info(event.Text) }
	exit.IgnoreBrokenPipe()
	if w.envFile != "" {
		sess.Caller, err = sess.Caller.WithEnvFile(w.envFile)
	}
	return log, err
}

// openQueue returns a queue that does tasks, and the jobs of the GitHub App if there is one.
func openQueue(
	ctx context.Context, u *scope.User, w workerFlags, log *slog.Logger,
) (_ *queue.Queue, b *bot.Bot, _ error) {
	hasApp := config.HasApp(u.Env)
	settings, err := config.ReadBot(u.Env, hasApp)
	if err != nil {
		return nil, nil, err
	}
	// The queue's work is other people's, so it gets a scope of its own.
	u, err = u.For(ctx, u.Unattended(u.Event))
	if err != nil {
		return nil, nil, err
	}
	u, work, err := coding.ForUntrusted(ctx, u, w.work, w.unconfined)
	if err != nil {
		return nil, nil, err
	}
	var handlers []queue.Handler
	if hasApp {
		b, err = bot.New(ctx, u, settings, work, log)
		if err != nil {
			return nil, nil, err
		}
		// The bot's scope hides its key and its clones, which no queued task may see either.
		u, _ = b.Terms()
		handlers = b.Handlers(w.workers)
	}
	handlers = append(handlers, coding.TaskHandler(u, w.workers, work.SandboxOptions, log))
	q, err := queue.Open(ctx, u.Store, log, handlers...)
	if hasApp {
		b.Use(q)
	}
	return q, b, err
}
